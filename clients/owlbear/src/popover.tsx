import OBR, { type Metadata, type Theme } from "@owlbear-rodeo/sdk";
import { messageOf, mount, Panel, Session, Shelf } from "@turnlog/tabletop";

import { createMenu } from "./menu.js";
import { Players } from "./players.js";
import { drawRings } from "./rings.js";
import { ID, Scene, warn } from "./scene.js";

// The room holds the encounter's id and nothing else. The server is always the one that served this page.
const ENCOUNTER = `${ID}/encounter`;

async function start(): Promise<void> {
  const shelf = new Shelf(["owlbear", OBR.player.id]);
  const [role, connectionId] = await Promise.all([OBR.player.getRole(), OBR.player.getConnectionId()]);
  const scene = new Scene({ id: OBR.player.id, role, connectionId }, shelf);
  let session: Session | undefined;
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
        shelf={shelf}
        url={location.origin}
        gameMaster={scene.isGameMaster()}
        theme={theme.mode === "DARK" ? "dark" : "light"}
        onLinked={async ({ encounterId }) => {
          await OBR.room.setMetadata({ [ENCOUNTER]: encounterId });
          open(encounterId);
        }}
        onUnlinked={() => OBR.room.setMetadata({ [ENCOUNTER]: undefined })}
      >
        {session?.view && <Players scene={scene} view={session.view} onChange={changed} />}
      </Panel>,
      document.querySelector("main")!,
    );
  };
  const changed = () => {
    void session?.sync();
    draw();
  };
  const open = (encounterId: string | undefined) => {
    session?.close();
    session = encounterId ? new Session({ url: location.origin, encounterId }, scene, shelf) : undefined;
    session?.subscribe(draw);
    draw();
  };
  const follow = ({ [ENCOUNTER]: id }: Metadata) => {
    const encounterId = typeof id === "string" ? id : undefined;
    if (encounterId !== session?.link.encounterId) open(encounterId);
  };

  OBR.broadcast.onMessage(ID, ({ data, connectionId }) => {
    const sender = scene.party.find((player) => player.connectionId === connectionId);
    if (sender)
      void session?.receive(data, { id: sender.id, name: sender.name, gameMaster: sender.role === "GM" });
  });
  OBR.party.onChange((party) => {
    scene.party = party;
    changed();
  });
  OBR.player.onChange((me) => {
    const [before, encounterId] = [scene.me.role, session?.link.encounterId];
    scene.me = me;
    if (me.role === before) return;
    // The token was for the old role.
    session?.shelf.clear();
    open(encounterId);
  });
  OBR.theme.onChange((next) => {
    theme = next;
    draw();
  });
  OBR.scene.onReadyChange(changed);
  OBR.scene.items.onChange(changed);
  OBR.room.onMetadataChange(follow);
  scene.party = await OBR.party.getPlayers();
  await createMenu(scene, () => session);
  follow(await OBR.room.getMetadata());
  draw();
}

OBR.onReady(() => void start().catch((error) => warn(`turnlog could not start: ${messageOf(error)}`)));
