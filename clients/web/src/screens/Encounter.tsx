import { type Client, Role, type View } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { useGames } from "../live/answer.js";
import { useLiveView } from "../live/view.js";
import { Board } from "../play/Play.js";
import { isAwaited, isYourTurn } from "../round/reading.js";
import { linkTo, replaceAddress } from "./address.js";
import { type HeldLink, update } from "./device.js";
import { Display, Overlay } from "./Display.js";
import { Downloads } from "./Downloads.js";
import { type Back, Page } from "./Page.js";
import { Replay } from "./Replay.js";

export interface ScreenProps {
  client: Client;
  link: HeldLink;
  screen?: string;
  back: Back;
}

interface Props extends ScreenProps {
  /** What the fight's campaign shows above it. */
  above?: (view: View) => ComponentChildren;
}

/** Picks the screen that suits the viewer. */
export function FightPage(props: Props & { view: View; online: boolean }) {
  const { client, link, screen, back, above, view, online } = props;
  const system = useGames(client).value?.systems.find(({ id }) => id === view.systemId);
  const alert = isAwaited(view) ? (isYourTurn(view) ? "▶ Your turn" : "▶ Your answer") : undefined;
  useEffect(() => {
    // Safari has neither, and other browsers refuse to buzz before the first tap.
    if (alert && navigator.userActivation?.hasBeenActive) navigator.vibrate?.([120, 60, 120]);
  }, [alert]);

  // The view of an earlier screen stays until the public one has come, and it may hold secrets.
  const spectator = view.role === Role.SPECTATOR;
  if (screen === "overlay") return spectator ? <Overlay view={view} online={online} /> : null;

  const replaying = screen === "replay";
  const other = (
    <a class="button quiet" href={linkTo({ screen: replaying ? "" : "replay" })}>
      {replaying ? "Live" : "Replay"}
    </a>
  );
  return (
    <Page title={view.name} subtitle={system?.name} alert={alert} back={back} online={online} links={other}>
      {!replaying && above?.(view)}
      {replaying ? (
        <Replay client={client} latest={view} owner={link.account} />
      ) : spectator ? (
        <Display view={view} />
      ) : (
        <Board client={client} view={view} wholePage />
      )}
    </Page>
  );
}

/** Follows the one fight that the address names, or that a guest is invited to. */
export function Encounter(props: Props & { encounterId: string; campaignId?: string }) {
  const { client, link, screen, back, encounterId, campaignId = "" } = props;
  const { view, online, error } = useLiveView(client, encounterId, screen === "overlay");
  const { key, account } = link;
  const [name, itsCampaign] = [view?.name, view?.campaignId];
  useEffect(() => {
    // A fork leaves its campaign, and a fight can be moved into one.
    if (account && itsCampaign !== undefined && itsCampaign !== campaignId)
      replaceAddress({ campaign: itsCampaign });
    if (!account && !campaignId && name) update(key, { title: name });
  }, [key, account, name, itsCampaign, campaignId]);

  if (view && !error) return <FightPage {...props} view={view} online={online} />;
  if (screen === "overlay") return null;
  if (!error) return <Page title="turnlog" back={back} online={online} />;
  return (
    <Page
      title="turnlog"
      back={back}
      links={account && <Downloads client={client} encounterId={encounterId} />}
    >
      <div class="card lone">
        <h2>This fight cannot be shown</h2>
        <Problem error={error} />
      </div>
    </Page>
  );
}
