import { Client, Code, TurnlogError } from "@turnlog/client";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Campaign } from "../campaign/Campaign.js";
import { Joining } from "../campaign/Joining.js";
import { Root, type Theme, useSystemTheme } from "../controls/Root.js";
import { signIn } from "../link.js";
import { useAnswer } from "../live/answer.js";
import { type Address, hideSecrets, linkTo, replaceAddress, useAddress } from "./address.js";
import { type HeldLink, OWNER_KEY, remember, update, useHeldLinks } from "./device.js";
import { Encounter } from "./Encounter.js";
import { Home } from "./Home.js";
import { Page, ThemeContext } from "./Page.js";
import { Welcome } from "./Welcome.js";

const THEME = "turnlog theme";
const SERVER = new URL(".", location.href).href;

/** Until the server has said whose link this is. An overlay shows nothing that is not for the audience. */
function Unanswered({ error, screen }: { error?: Error; screen?: string }) {
  if (screen === "overlay") return null;
  const refused = error && !(error instanceof TurnlogError && error.transient);
  return refused ? <Welcome error={error} /> : <Page title="turnlog" online={!error} />;
}

async function identify(token: string, signal: AbortSignal) {
  const client = new Client({ url: SERVER, token });
  const { participant: you } = await client.call("getCaller", {}, { signal, retryMs: 0 });
  if (!you) throw new Error("The server did not say whose link this is.");
  return { client, you };
}

/** Binds the tab to one link. An account goes on in the campaign that it last had open. */
function enter({ key, account, campaignId }: HeldLink, { campaign, encounter }: Address): void {
  replaceAddress({ as: key, campaign: campaign ?? (account && !encounter ? campaignId : "") });
}

function Session({ link, address }: { link: HeldLink; address: Address }) {
  const { key, token } = link;
  const { value, error } = useAnswer(
    useCallback(
      async (signal) => {
        try {
          const known = await identify(token, signal);
          update(key, { name: known.you.name, usedMs: Date.now(), refused: false });
          return known;
        } catch (refusal) {
          if ((refusal as TurnlogError).code === Code.Unauthenticated) update(key, { refused: true });
          throw refusal;
        }
      },
      [key, token],
    ),
  );
  const { screen } = address;
  if (!value) return <Unanswered error={error} screen={screen} />;

  const { client, you } = value;
  const campaignId = you.account ? address.campaign : you.campaignId;
  const encounterId = you.encounterId || address.encounter;
  const shown = { client, link, screen };
  const start = you.account
    ? { label: "All fights", href: linkTo({ campaign: "", encounter: "", screen: "" }) }
    : { label: "Your links", href: linkTo({ encounter: "", screen: "links" }) };
  if (campaignId) {
    // An overlay must not begin with what was fetched for another screen.
    const stream = `${campaignId} ${screen === "overlay"}`;
    return (
      <Campaign key={stream} {...shown} campaignId={campaignId} encounterId={encounterId} back={start} />
    );
  }
  if (encounterId) return <Encounter key={encounterId} {...shown} encounterId={encounterId} back={start} />;
  return screen === "overlay" ? null : <Home client={client} link={link} />;
}

/** Takes in a link that was just opened. A browser that is signed in goes on as it was, even if the code is spent. */
function Arriving({ address, owner }: { address: Address; owner?: string }) {
  const [signedIn] = useState(owner);
  useLayoutEffect(hideSecrets, [address]);
  const { error } = useAnswer(
    useCallback(
      async (signal) => {
        const traded = (code: string) =>
          signIn(SERVER, code).catch((refusal: Error) => signedIn ?? Promise.reject(refusal));
        const token = address.signin ? await traded(address.signin) : (address.token ?? "");
        enter(remember(token, (await identify(token, signal)).you), address);
      },
      [address, signedIn],
    ),
  );
  return <Unanswered error={error} screen={address.screen} />;
}

function Screen({ address }: { address: Address }) {
  const links = useHeldLinks();
  const arriving = Boolean(address.token ?? address.signin);
  const usual = arriving || address.join || address.as ? undefined : links[0];
  useLayoutEffect(() => usual && enter(usual, address), [usual, address]);

  if (arriving)
    return <Arriving address={address} owner={links.find(({ key }) => key === OWNER_KEY)?.token} />;
  if (address.join) return <Joining key={address.join} url={SERVER} code={address.join} links={links} />;
  if (usual) return null;
  // A tab whose link is forgotten never falls back on another: a TV would show the game master's screen.
  const link = links.find(({ key }) => key === address.as);
  if (link && address.screen !== "links") return <Session key={link.token} link={link} address={address} />;
  return address.screen === "overlay" ? null : <Welcome />;
}

/** The first half of a double click may open a page or a dialog. The second must press nothing on it. */
function useSecondClickGuard() {
  const first = useRef<Element | null>();
  return (event: MouseEvent) => {
    const control = (event.target as Element).closest("a, button, summary");
    if (event.detail === 1) first.current = control;
    if (event.detail < 2 || !control || control === first.current) return;
    event.preventDefault();
    event.stopPropagation();
  };
}

export function App() {
  const address = useAddress();
  const system = useSystemTheme();
  const [chosen, setChosen] = useState(localStorage.getItem(THEME) as Theme | null);
  const choose = (theme: Theme) => {
    localStorage.setItem(THEME, theme === system ? "" : theme);
    setChosen(theme === system ? null : theme);
  };
  const theme = address.screen === "overlay" ? "dark" : chosen || system;
  return (
    <ThemeContext.Provider value={[theme, choose]}>
      <Root theme={theme}>
        <div onClickCapture={useSecondClickGuard()}>
          <Screen address={address} />
        </div>
      </Root>
    </ThemeContext.Provider>
  );
}
