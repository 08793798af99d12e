import { FightStatus, text } from "@turnlog/client";
import { Play, styles } from "@turnlog/web";
import { type ComponentChild, type ComponentChildren, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import type { Campaign } from "./campaign.js";
import { Linking, type LinkingProps } from "./linking.js";
import type { Session } from "./session.js";

const STYLES = `${styles}
.turnlog.vtt { min-height: 100%; box-sizing: border-box; background: var(--page); }
.turnlog .vtt-box { display: grid; gap: 0.5rem; margin: 0; padding: 0.75rem; }
.turnlog .vtt-fights { max-height: 14rem; overflow: auto; }
.turnlog .vtt-box h2 { margin: 0; }
.turnlog .vtt-box label { display: grid; gap: 0.25rem; }
.turnlog .vtt-problem { position: sticky; top: 0; z-index: 2; margin: 0; padding: 0.5rem 0.75rem;
  background: #8a1c1c; color: #fff; overflow-wrap: anywhere; }
`;

interface PanelProps extends Omit<LinkingProps, "linked"> {
  session?: Session;
  campaign?: Campaign;
  gameMaster: boolean;
  /** Tells the game master how this tabletop begins a campaign's fight. */
  howToBegin: string;
  /** Absent where the table cannot leave the fight without leaving its campaign. */
  onUnlinked?: () => Promise<unknown>;
  onCampaignUnlinked: () => Promise<unknown>;
  /** More for the game master, shown under the fight. */
  children?: ComponentChildren;
}

function BetweenFights({ campaign, gameMaster, howToBegin, onLinked }: PanelProps & { campaign: Campaign }) {
  const { name, party, fights } = campaign.view!;
  const open = fights.filter(({ status }) => status !== FightStatus.PAST);
  return (
    <section class="vtt-box">
      <h2>{name}</h2>
      <ul>
        {party?.combatants.map(({ id, sheet, vitals }) => (
          <li key={id}>
            {sheet?.name} {text.health(vitals)}
          </li>
        ))}
      </ul>
      <p>{gameMaster ? howToBegin : "The next fight shows here when it starts."}</p>
      {gameMaster &&
        onLinked &&
        open.map(({ encounterId, name }) => (
          <button
            key={encounterId}
            type="button"
            onClick={() => void onLinked({ ...campaign.link, encounterId })}
          >
            Use {name}
          </button>
        ))}
    </section>
  );
}

/** All that a tabletop's window shows, for any role and in any state. */
export function Panel(props: PanelProps) {
  const { session, campaign, gameMaster, theme } = props;
  const [, redraw] = useState({});
  useLayoutEffect(() => session?.subscribe(() => redraw({})), [session]);
  useLayoutEffect(() => campaign?.subscribe(() => redraw({})), [campaign]);
  // A campaign's fight has no token of its own, so a missing or refused one is the campaign's matter.
  const shown = session && (!session.campaign || campaign?.view) ? session : campaign;
  const { client, refusal } = shown ?? {};
  const problem = refusal || (shown?.online === false && shown.unreachable);
  const unlink = (label: string, onUnlinked: () => Promise<unknown>, linked: Session | Campaign) => (
    <button type="button" onClick={() => void onUnlinked().then(() => linked.shelf.clear())}>
      {label}
    </button>
  );

  let body;
  if (session?.client && session.view)
    body = <Play client={session.client} view={session.view} theme={theme} />;
  else if (!session && campaign?.view) body = <BetweenFights {...props} campaign={campaign} />;
  else if (client && !refusal) body = <p class="vtt-box">Connecting…</p>;
  else if (gameMaster && !(shown === session && session?.campaign))
    body = <Linking {...props} linked={shown?.link} />;
  else if (!shown) body = <p class="vtt-box">The game master has not linked a fight yet.</p>;
  else if (!refusal) body = <p class="vtt-box">Waiting for the game master's browser to hand you a seat…</p>;

  return (
    <div class="turnlog vtt" data-theme={theme}>
      {problem && (
        <p class="vtt-problem" role="alert">
          {problem}
        </p>
      )}
      {body}
      {gameMaster && shown && (
        <div class="vtt-box">
          {props.children}
          {session && props.onUnlinked && unlink("Unlink this fight", props.onUnlinked, session)}
          {campaign && unlink("Unlink the campaign", props.onCampaignUnlinked, campaign)}
        </div>
      )}
    </div>
  );
}

/**
 * Draws into a shadow root, so that the tabletop's styles and these leave each other alone. Adopted styles are
 * lost when the host moves to another window, and a strict content policy refuses inline ones.
 */
export function mount(content: ComponentChild, host: HTMLElement, styling: "adopted" | "inline"): void {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  if (styling === "adopted" && !root.adoptedStyleSheets.length) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    root.adoptedStyleSheets = [sheet];
  }
  render(
    <>
      {styling === "inline" && <style>{STYLES}</style>}
      {content}
    </>,
    root,
  );
}
