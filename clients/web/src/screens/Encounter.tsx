import { type Client, Role } from "@turnlog/client";
import { useEffect } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { useGames } from "../live/answer.js";
import { useLiveView } from "../live/view.js";
import { Board } from "../play/Play.js";
import { isAwaited, isYourTurn } from "../round/reading.js";
import { linkTo } from "./address.js";
import { Display, Overlay } from "./Display.js";
import { Downloads } from "./Downloads.js";
import { Page } from "./Page.js";
import { Replay } from "./Replay.js";

interface Props {
  client: Client;
  encounterId: string;
  owner: boolean;
  screen?: string;
}

/** Holds the page's one stream, and picks the screen that suits the viewer. */
export function Encounter({ client, encounterId, owner, screen }: Props) {
  const { view, online, error } = useLiveView(client, encounterId, screen === "overlay");
  const system = useGames(client).value?.systems.find(({ id }) => id === view?.systemId);
  const wanted = view && isAwaited(view);
  const alert = wanted ? (isYourTurn(view) ? "▶ Your turn" : "▶ Your answer") : undefined;
  useEffect(() => {
    // Safari has neither, and other browsers refuse to buzz before the first tap.
    if (alert && navigator.userActivation?.hasBeenActive) navigator.vibrate?.([120, 60, 120]);
  }, [alert]);

  if (error) {
    if (screen === "overlay") return null;
    return (
      <Page
        title="turnlog"
        owner={owner}
        links={owner && <Downloads client={client} encounterId={encounterId} />}
      >
        <div class="card lone">
          <h2>This fight cannot be shown</h2>
          <Problem error={error} />
        </div>
      </Page>
    );
  }
  // The view of an earlier screen stays until the public one has come, and it may hold secrets.
  const spectator = view?.role === Role.SPECTATOR;
  if (screen === "overlay") return spectator ? <Overlay view={view} online={online} /> : null;
  if (!view) return <Page title="turnlog" owner={owner} online={online} />;

  const replaying = screen === "replay";
  const link = (
    <a class="button quiet" href={linkTo({ screen: replaying ? "" : "replay" })}>
      {replaying ? "Live" : "Replay"}
    </a>
  );
  return (
    <Page title={view.name} subtitle={system?.name} alert={alert} owner={owner} online={online} links={link}>
      {replaying ? (
        <Replay client={client} latest={view} owner={owner} />
      ) : spectator ? (
        <Display view={view} />
      ) : (
        <Board client={client} view={view} wholePage />
      )}
    </Page>
  );
}
