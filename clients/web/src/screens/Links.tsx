/** What this browser remembers, and the ways to make it forget. */
import { useState } from "preact/hooks";

import { Confirm } from "../campaign/Confirm.js";
import { listed } from "../round/reading.js";
import { replaceAddress } from "./address.js";
import { forget, type HeldLink, OWNER_KEY, useHeldLinks } from "./device.js";

function titleOf({ key, account, name, title }: HeldLink): string {
  if (account) return key === OWNER_KEY ? "Your campaigns and fights" : `The account of ${name}`;
  return title ?? "A game";
}

export function LinkList({ links }: { links: HeldLink[] }) {
  const [doomed, setDoomed] = useState<HeldLink>();
  return (
    <>
      <ul class="lines" aria-label="On this device">
        {links.map((link) => (
          <li key={link.key}>
            <span>
              <a href={`#${new URLSearchParams({ as: link.key })}`}>{titleOf(link)}</a>{" "}
              <small>
                {link.account || `as ${link.name}`}
                {link.refused && " (no longer works)"}
              </small>
            </span>
            <button
              type="button"
              class="quiet"
              aria-label={`Forget ${titleOf(link)}`}
              onClick={() => setDoomed(link)}
            >
              Forget
            </button>
          </li>
        ))}
      </ul>
      {doomed && (
        <Confirm
          title={`Forget ${titleOf(doomed)}`}
          action="Forget the link"
          onClose={() => setDoomed(undefined)}
          onConfirm={() => forget(doomed)}
        >
          This browser forgets it, in every tab. To come back you need the link again, or a new one.
        </Confirm>
      )}
    </>
  );
}

/** It asks first, unless all that would be lost is the owner's sign-in, which the server can print again. */
export function SignOut() {
  const links = useHeldLinks();
  const [asking, setAsking] = useState(false);
  const signOut = () => {
    forget(...links);
    replaceAddress({ as: "", campaign: "", encounter: "", screen: "" });
  };
  const losing = links.filter(({ key, refused }) => key !== OWNER_KEY && !refused);
  if (!links.length) return null;
  return (
    <>
      <button type="button" class="quiet" onClick={() => (losing.length ? setAsking(true) : signOut())}>
        Sign out
      </button>
      {asking && (
        <Confirm title="Sign out" action="Sign out" onClose={() => setAsking(false)} onConfirm={signOut}>
          This browser forgets all its links, in every tab. To come back as{" "}
          {listed([...new Set(losing.map(({ name }) => name))], 5)} you need the link again, or a new one.
        </Confirm>
      )}
    </>
  );
}
