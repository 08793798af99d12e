import { type Link, mount, Panel } from "@turnlog/tabletop";

import { ID } from "./configuration.js";
import type { Sessions } from "./sessions.js";

/** The turnlog window. It shows the Combat that the tracker shows. */
export class TurnlogWindow extends foundry.applications.api.ApplicationV2 {
  static override DEFAULT_OPTIONS = {
    id: ID,
    window: { title: "turnlog", resizable: true },
    position: { width: 400, height: 640 },
  };

  private readonly host = document.createElement("div");

  constructor(private readonly sessions: Sessions) {
    super();
    this.host.style.cssText = "flex: 1; overflow: auto";
    // Foundry cannot see a field inside a shadow root, and would take typing there for its own shortcuts.
    this.host.addEventListener("keydown", (event) => event.stopPropagation());
  }

  draw(): void {
    const { sessions } = this;
    const combat = ui.combat.viewed;
    const link = async (to: Link) => {
      await combat!.setFlag(ID, "link", to);
      // The link may be the same as before, with a new token.
      sessions.close(combat!.id);
      sessions.refresh();
      this.draw();
    };
    mount(
      <Panel
        key={combat?.id}
        session={sessions.of(combat)}
        campaign={sessions.campaign}
        howToBegin="Begin a Combat in the tracker, or start a fight in turnlog."
        shelf={sessions.shelf}
        gameMaster={game.user.isGM}
        theme={document.body.classList.contains("theme-light") ? "light" : "dark"}
        onLinked={combat ? link : undefined}
        onUnlinked={async () => combat?.setFlag(ID, "link", null)}
        onCampaignLinked={(to) => sessions.linkCampaign(to).then(() => this.draw())}
        onCampaignUnlinked={() => sessions.linkCampaign(null)}
      />,
      this.host,
      "inline",
    );
  }

  protected override _renderHTML(): Promise<HTMLElement> {
    this.draw();
    return Promise.resolve(this.host);
  }

  protected override _replaceHTML(host: HTMLElement, content: HTMLElement): void {
    content.style.padding = "0";
    if (host.parentElement !== content) content.replaceChildren(host);
  }
}
