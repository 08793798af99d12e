import { Play, styles } from "@turnlog/web";
import { type ComponentChild, type ComponentChildren, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import { Linking, type LinkingProps } from "./linking.js";
import type { Session } from "./session.js";

const OWN_STYLES = `
.turnlog.vtt { min-height: 100%; box-sizing: border-box; background: var(--page); }
.turnlog .vtt-box { display: grid; gap: 0.5rem; margin: 0; padding: 0.75rem; }
.turnlog .vtt-fights { max-height: 14rem; overflow: auto; }
.turnlog .vtt-box h2 { margin: 0; }
.turnlog .vtt-box label { display: grid; gap: 0.25rem; }
.turnlog .vtt-problem { position: sticky; top: 0; z-index: 2; margin: 0; padding: 0.5rem 0.75rem;
  background: #8a1c1c; color: #fff; overflow-wrap: anywhere; }
`;

interface PanelProps extends Omit<LinkingProps, "encounterId"> {
  session?: Session;
  gameMaster: boolean;
  onUnlinked: () => Promise<unknown>;
  /** More for the game master, shown under the fight. */
  children?: ComponentChildren;
}

/** All that a tabletop's window shows, for any role and in any state. */
export function Panel({ session, gameMaster, onUnlinked, children, ...linking }: PanelProps) {
  const [, redraw] = useState({});
  useLayoutEffect(() => session?.subscribe(() => redraw({})), [session]);
  const { client, view, refusal } = session ?? {};
  const problem = refusal || (session?.online === false && session.unreachable);
  const unlink = async () => {
    await onUnlinked();
    session?.shelf.clear();
  };

  let body;
  if (client && view) body = <Play client={client} view={view} theme={linking.theme} />;
  else if (client && !refusal) body = <p class="vtt-box">Connecting…</p>;
  else if (gameMaster) body = <Linking {...linking} {...session?.link} />;
  else if (!session) body = <p class="vtt-box">The game master has not linked a fight yet.</p>;
  else if (!refusal) body = <p class="vtt-box">Waiting for the game master's browser to hand you a seat…</p>;

  return (
    <div class="turnlog vtt" data-theme={linking.theme}>
      {problem && (
        <p class="vtt-problem" role="alert">
          {problem}
        </p>
      )}
      {body}
      {gameMaster && session && (
        <div class="vtt-box">
          {children}
          <button type="button" onClick={() => void unlink()}>
            Unlink this fight
          </button>
        </div>
      )}
    </div>
  );
}

/** Draws into a shadow root, so that the tabletop's styles and these leave each other alone. */
export function mount(content: ComponentChild, host: HTMLElement): void {
  if (!host.shadowRoot) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles + OWN_STYLES);
    host.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  }
  render(content, host.shadowRoot!);
}
