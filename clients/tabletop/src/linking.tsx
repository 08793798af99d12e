import { Client, Role } from "@turnlog/client";
import { readLink, signIn } from "@turnlog/web";
import { useState } from "preact/hooks";

import { Choices, type Offer, offerTo } from "./choices.js";
import type { Shelf } from "./shelf.js";
import { type CampaignLink, type Link, messageOf } from "./tabletop.js";

export interface LinkingProps {
  shelf: Shelf;
  /** The server, where the tabletop leaves no choice. */
  url?: string;
  /** What the table is linked to already, when this browser only lacks a token. */
  linked?: Link | CampaignLink;
  theme?: "dark" | "light";
  /** Absent where there is nothing that a single fight could be linked to. */
  onLinked?: (link: Link) => Promise<unknown>;
  onCampaignLinked: (link: CampaignLink) => Promise<unknown>;
}

const idOf = (link: Link | CampaignLink) => ("encounterId" in link ? link.encounterId : link.campaignId);

interface Access {
  url: string;
  token: string;
}

/** An address that was typed comes before the one in a pasted link. */
async function accessFrom(address: string, pasted: string): Promise<Access> {
  const link = readLink(pasted);
  const url = (address.trim() || link.url).replace(/\/*(#.*)?$/, "");
  if (!/^https?:\/\/./.test(url))
    throw new Error("Give the server's address, starting with https:// or http://.");
  return { url, token: link.signin ? await signIn(url, link.signin) : link.token };
}

/** The table gets a token for one fight or campaign alone, because it is passed on to other game masters. */
async function tableToken(client: Client, encounterId: string): Promise<string> {
  const request = { encounterId, name: "Tabletop", role: Role.GAME_MASTER };
  // The same request gives the same token, and with it the players' seats from an earlier link.
  const { token } = await client.call("invite", { ...request, requestId: "tabletop" });
  try {
    await new Client({ url: client.url, token, retryMs: 0 }).call("getCaller", {});
    return token;
  } catch {
    return (await client.call("invite", request)).token;
  }
}

/** Joins the table to a campaign or to a single fight, new or not. */
export function Linking({
  shelf,
  linked,
  url = linked?.url,
  theme,
  onLinked,
  onCampaignLinked,
}: LinkingProps) {
  const [typed, setTyped] = useState(() => shelf.get<Access>("owner") ?? { url: "", token: "" });
  const [offer, setOffer] = useState<Offer>();
  const [problem, setProblem] = useState("");

  const attempt = (work: Promise<unknown>) => {
    setProblem("");
    work.catch((error) => setProblem(messageOf(error)));
  };
  const link = async (to: Link | CampaignLink, token: string) => {
    shelf.of(to.url, idOf(to)).set("token", token);
    if (!("encounterId" in to)) return onCampaignLinked(to);
    if (!onLinked) throw new Error("That token is for a single fight. Create a Combat in the tracker first.");
    return onLinked(to);
  };
  const linkAsHost = async (client: Client, to: Link | CampaignLink) =>
    link(to, await tableToken(client, idOf(to)));
  const connect = async () => {
    const access = await accessFrom(url ?? typed.url, typed.token);
    const client = new Client({ ...access, retryMs: 0 });
    const { role, account, campaignId, encounterId } = (await client.call("getCaller", {})).participant!;
    if (role !== Role.OWNER && role !== Role.GAME_MASTER) {
      throw new Error("That token only plays or watches. Use the owner's or a game master's.");
    }
    if (!account)
      return link({ url: access.url, ...(encounterId ? { encounterId } : { campaignId }) }, access.token);
    shelf.set("owner", access);
    return linked ? linkAsHost(client, linked) : setOffer(await offerTo(client));
  };

  return (
    <>
      {problem && (
        <p class="vtt-problem" role="alert">
          {problem}
        </p>
      )}
      {offer ? (
        <Choices
          {...offer}
          theme={theme}
          singleFights={Boolean(onLinked)}
          onChoice={(chosen) => attempt(chosen.then((to) => linkAsHost(offer.client, to)))}
        />
      ) : (
        <form
          class="vtt-box"
          onSubmit={(event) => {
            event.preventDefault();
            attempt(connect());
          }}
        >
          <h2>Connect to turnlog</h2>
          <label>
            Link or token
            <input
              type="password"
              required
              autocomplete="off"
              value={typed.token}
              onInput={(event) => setTyped({ ...typed, token: event.currentTarget.value })}
            />
          </label>
          <small>
            The link that <code>turnlog serve</code> prints, or a game master's invitation. It stays in this
            browser.
          </small>
          {!url && (
            <>
              <label>
                Server address
                <input
                  type="text"
                  inputMode="url"
                  placeholder="As in the link"
                  value={typed.url}
                  onInput={(event) => setTyped({ ...typed, url: event.currentTarget.value })}
                />
              </label>
              <small>Every player's browser must be able to reach it.</small>
            </>
          )}
          <button type="submit" class="primary">
            Connect
          </button>
        </form>
      )}
    </>
  );
}
