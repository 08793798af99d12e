import { Problem } from "../controls/attempt.js";
import { Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { readLink } from "../link.js";
import { useHeldLinks } from "./device.js";
import { LinkList, SignOut } from "./Links.js";
import { Page } from "./Page.js";

/** For someone who has no link that works, or who wants another of those that this device has. */
export function Welcome({ error }: { error?: Error }) {
  const links = useHeldLinks();
  return (
    <Page title="turnlog" links={<SignOut />}>
      <div class="card lone">
        <Problem error={error} />
        {links.length > 0 && (
          <div>
            <h2>On this device</h2>
            <LinkList links={links} />
          </div>
        )}
        <h2>Join a fight</h2>
        <p>
          Open the link that your game master gave you, or scan the code on their screen. If you run the
          server, open the one that <code>turnlog serve</code> or <code>turnlog link</code> prints.
        </p>
        <Form
          action="Join"
          onSubmit={(entries) => {
            const { token, signin, join } = readLink(entries.text("link"));
            location.hash = `${new URLSearchParams(join ? { join } : signin ? { signin } : { token })}`;
          }}
        >
          <Input type="password" label="Or paste the link or its token" name="link" required />
        </Form>
      </div>
    </Page>
  );
}
