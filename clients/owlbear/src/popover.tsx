import OBR, { type Metadata, type Theme } from "@owlbear-rodeo/sdk";
import { FightStatus } from "@turnlog/client";
import { Campaign, messageOf, mount, Panel, type Piece, Session, Shelf } from "@turnlog/tabletop";

import { createMenu } from "./menu.js";
import { Players } from "./players.js";
import { drawRings } from "./rings.js";
import { ID, PROGRAM, Scene, warn } from "./scene.js";

// The room holds ids and nothing else. The server is always the one that served this page.
const ENCOUNTER = `${ID}/encounter`;
const CAMPAIGN = `${ID}/campaign`;

async function start(): Promise<void> {
  const shelf = new Shelf(["owlbear", OBR.player.id]);
  const [role, connectionId] = await Promise.all([OBR.player.getRole(), OBR.player.getConnectionId()]);
  const scene = new Scene({ id: OBR.player.id, role, connectionId }, shelf);
  let session: Session | undefined;
  let campaign: Campaign | undefined;
  let room: Metadata = {};
  let theme: Theme = await OBR.theme.getTheme();
  let marking = Promise.resolve();

  const mark = async () => {
    const view = session?.view;
    await drawRings(view);
    const awaited = !scene.isGameMaster() && view?.prompts.some((prompt) => prompt.yours && !prompt.optional);
    await OBR.action.setBadgeText(awaited ? "!" : undefined);
  };
  const draw = () => {
    // A scene may close under a call. The next change draws again.
    marking = marking.then(mark).catch((error) => console.warn("turnlog: the rings were not drawn", error));
    mount(
      <Panel
        session={session}
        campaign={campaign}
        howToBegin="Add tokens to the fight from their menu, or start a fight in turnlog."
        shelf={shelf}
        url={location.origin}
        gameMaster={scene.isGameMaster()}
        theme={theme.mode === "DARK" ? "dark" : "light"}
        onLinked={({ encounterId }) => link({ [ENCOUNTER]: encounterId })}
        onUnlinked={campaign?.view?.runningId ? undefined : () => link({ [ENCOUNTER]: undefined })}
        onCampaignLinked={({ campaignId }) => link({ [CAMPAIGN]: campaignId, [ENCOUNTER]: undefined })}
        onCampaignUnlinked={() => link({ [CAMPAIGN]: undefined, [ENCOUNTER]: undefined })}
      >
        {session?.view && <Players scene={scene} view={session.view} onChange={changed} />}
      </Panel>,
      document.querySelector("main")!,
      "adopted",
    );
  };
  const changed = () => {
    void session?.sync();
    draw();
  };
  const idAt = (key: string) => (typeof room[key] === "string" ? room[key] : undefined);
  /** In a campaign the room is at the running fight. Between fights its game masters are at the one they prepare. */
  const fightToShow = () => {
    const chosen = idAt(ENCOUNTER);
    if (!campaign) return chosen;
    return (
      campaign.view?.runningId || (campaign.statusOf(chosen) === FightStatus.PREPARED ? chosen : undefined)
    );
  };
  const follow = () => {
    const [url, campaignId] = [location.origin, idAt(CAMPAIGN)];
    if (campaignId !== campaign?.link.campaignId) {
      campaign?.close();
      campaign = campaignId ? new Campaign({ url, campaignId }, scene, shelf) : undefined;
      campaign?.subscribe(follow);
    }
    const encounterId = fightToShow();
    if (encounterId !== session?.link.encounterId || campaign !== session?.campaign) {
      session?.close();
      session = encounterId
        ? new Session({ url, encounterId, campaignId }, scene, shelf, campaign)
        : undefined;
      session?.subscribe(draw);
    }
    draw();
  };
  const reconnect = () => {
    session?.close();
    campaign?.close();
    session = campaign = undefined;
    follow();
  };
  const link = async (ids: Metadata) => {
    await OBR.room.setMetadata(ids);
    room = { ...room, ...ids };
    // The link may be the same as before, with a new token. A campaign's fight has none of its own.
    if (campaign && !(CAMPAIGN in ids)) follow();
    else reconnect();
  };
  const enlist = async (pieces: Piece[]) => {
    if (session) await session.enlist(pieces);
    else if (campaign) await link({ [ENCOUNTER]: (await campaign.prepare(PROGRAM, pieces)).encounterId });
  };

  OBR.broadcast.onMessage(ID, ({ data, connectionId }) => {
    const sender = scene.party.find((player) => player.connectionId === connectionId);
    if (!sender) return;
    void (campaign ?? session)?.receive(data, {
      id: sender.id,
      name: sender.name,
      gameMaster: sender.role === "GM",
    });
  });
  OBR.party.onChange((party) => {
    scene.party = party;
    changed();
  });
  OBR.player.onChange((me) => {
    const before = scene.me.role;
    scene.me = me;
    if (me.role === before) return;
    // The token was for the old role.
    (campaign ?? session)?.shelf.clear();
    reconnect();
  });
  OBR.theme.onChange((next) => {
    theme = next;
    draw();
  });
  OBR.scene.onReadyChange(changed);
  OBR.scene.items.onChange(changed);
  OBR.room.onMetadataChange((metadata) => {
    room = metadata;
    follow();
  });
  scene.party = await OBR.party.getPlayers();
  await createMenu(scene, () => ({ session, campaign, enlist }));
  room = await OBR.room.getMetadata();
  follow();
}

OBR.onReady(() => void start().catch((error) => warn(`turnlog could not start: ${messageOf(error)}`)));
