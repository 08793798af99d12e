import { type CampaignView, Code, FightStatus, Role, type View } from "@turnlog/client";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Board } from "../play/Play.js";
import { useTable } from "../play/table.js";
import { linkTo, openEncounter, replaceAddress } from "../screens/address.js";
import { update } from "../screens/device.js";
import { Downloads } from "../screens/Downloads.js";
import { Encounter, FightPage, type ScreenProps } from "../screens/Encounter.js";
import { Page } from "../screens/Page.js";
import { Welcome } from "../screens/Welcome.js";
import { CampaignContext, useCampaign, useLiveCampaign } from "./live.js";
import { Overview } from "./Overview.js";
import { fightsThatAre, runsIt } from "./reading.js";
import { JoinCode, PartyDisplay, PartyOverlay } from "./Screens.js";
import { Strip } from "./Strip.js";

interface Props extends ScreenProps {
  campaignId: string;
  /** The fight that the address names. With none, players and screens follow the group. */
  encounterId?: string;
}

/** Takes the tab along when a fight starts. A game master who is busy with something else stays at it. */
function useFollowing(campaign: CampaignView, { encounterId, screen }: Props) {
  const { dialogOpen, close } = useTable();
  const before = useRef(campaign);
  const typing = useRef(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    typing.current = false;
    if (dialogOpen) addEventListener("input", () => (typing.current = true), listening);
    return () => listening.abort();
  }, [dialogOpen]);

  useLayoutEffect(() => {
    const { runningId, fights } = campaign;
    const wasRunning = fightsThatAre(before.current, FightStatus.RUNNING);
    before.current = campaign;
    if (!runningId || wasRunning.some((fight) => fight.encounterId === runningId)) return;
    if (runsIt(campaign)) {
      const shown = fights.find((fight) => fight.encounterId === encounterId);
      const idle = !encounterId || (shown?.status === FightStatus.PAST && !screen);
      if (idle && !document.querySelector("dialog[open]")) openEncounter(runningId);
    } else {
      // A half-edited sheet stays on top of the fight until it is saved.
      if (!typing.current) close();
      replaceAddress({ encounter: "", screen: "" });
    }
  });
}

/** Picks the page. Around it, the table is the party's, so the campaign's dialogs work in a fight too. */
function Place({ fight, online, ...props }: Props & { fight?: View; online: boolean }) {
  const { client, encounterId, screen, back } = props;
  const { view: party } = useTable();
  const campaign = useCampaign();
  useFollowing(campaign, props);
  const [master, spectator] = [runsIt(campaign), campaign.you?.role === Role.SPECTATOR];
  const inFight = {
    ...props,
    back: {
      label: `Back to ${campaign.name}`,
      href: linkTo({ encounter: "", screen: master ? "" : "party" }),
    },
    above: (view: View) =>
      master ? (
        <Strip fight={view} />
      ) : (
        spectator && campaign.joinCode && <JoinCode client={client} code={campaign.joinCode} />
      ),
  };
  if (encounterId) return <Encounter key={encounterId} {...inFight} encounterId={encounterId} />;
  if (fight && !master && (spectator || screen !== "party")) {
    return (
      <FightPage
        key={fight.encounterId}
        {...inFight}
        {...(spectator && { back })}
        view={fight}
        online={online}
      />
    );
  }
  if (!spectator) return <Overview back={back} online={online} />;
  return (
    <Page title={campaign.name} back={back} online={online}>
      <PartyDisplay client={client} campaign={campaign} party={party} />
    </Page>
  );
}

/** Follows a campaign, for any role. */
export function Campaign(props: Props) {
  const { client, link, campaignId, encounterId, screen, back } = props;
  const overlay = screen === "overlay";
  const { campaign, fight, online, error } = useLiveCampaign(client, campaignId, overlay);
  const { key, account } = link;
  const [title, refused, failed] = [campaign?.name, error?.code === Code.Unauthenticated, Boolean(error)];
  useEffect(() => {
    if (refused) update(key, { refused });
    else if (account) update(key, { campaignId: failed ? "" : campaignId });
    else if (title) update(key, { title });
  }, [key, account, campaignId, title, refused, failed]);

  const party = error ? undefined : campaign?.party;
  if (overlay) {
    if (encounterId) return <Encounter {...props} encounterId={encounterId} />;
    if (!campaign || !party) return null;
    if (fight) return <FightPage {...props} view={fight} online={online} />;
    return <PartyOverlay campaign={campaign} party={party} online={online} />;
  }
  if (refused) return <Welcome error={error} />;
  // A fight stands by itself, also when its campaign cannot be opened.
  if (error && encounterId) return <Encounter {...props} encounterId={encounterId} />;
  if (party) {
    return (
      <CampaignContext.Provider value={campaign}>
        <Board client={client} view={party}>
          <Place {...props} fight={fight} online={online} />
        </Board>
      </CampaignContext.Provider>
    );
  }
  return (
    <Page
      title={campaign?.name ?? "turnlog"}
      back={back}
      online={online}
      links={error && account && <Downloads client={client} encounterId={campaignId} />}
    >
      {error ? (
        <div class="card lone">
          <h2>This campaign cannot be shown</h2>
          <Problem error={error} />
        </div>
      ) : (
        campaign?.you?.waiting && (
          <div class="card lone" role="status">
            <h2>Waiting for the game master</h2>
            <p>
              You have asked to join as {campaign.you.name}. This page goes on by itself once you are let in.
            </p>
          </div>
        )
      )}
    </Page>
  );
}
