import OBR, { type Item } from "@owlbear-rodeo/sdk";
import { command } from "@turnlog/client";
import { type Campaign, messageOf, type Piece, type Session } from "@turnlog/tabletop";

import { combatantsByToken, ID, PROGRAM, type Scene, warn } from "./scene.js";

interface Links {
  session?: Session;
  campaign?: Campaign;
  /** Adds pieces to the fight. In a campaign that has none open, it prepares one. */
  enlist: (pieces: Piece[]) => Promise<void>;
}

/** Adds the game master's entries to the context menu of tokens. */
export async function createMenu(scene: Scene, current: () => Links): Promise<void> {
  const entry = (key: string, label: string, act: (links: Links, items: Item[]) => Promise<unknown>) =>
    OBR.contextMenu.create({
      id: `${ID}/${key}`,
      icons: [
        {
          icon: "/owlbear/icon.svg",
          label,
          filter: {
            roles: ["GM"],
            every: [
              { key: "type", value: "IMAGE" },
              { key: "layer", value: "MAP", operator: "!=" },
            ],
          },
        },
      ],
      onClick: ({ items }) => {
        const links = current();
        if (links.session ?? links.campaign)
          return void act(links, items).catch((error) => warn(messageOf(error)));
        warn("Link a campaign or a fight in the turnlog popover first.");
        void OBR.action.open();
      },
    });

  const add = ({ campaign, enlist }: Links, items: Item[], toParty: boolean) => {
    const party = campaign?.view?.party?.combatants ?? [];
    const pieces = items.map((item) => {
      const piece = scene.piece(item);
      const owner = scene.party.find(({ id, role }) => id === item.createdUserId && role === "PLAYER");
      // A character's token in another scene is played by whoever played the last one.
      const character = party.find(
        ({ sheet }) => sheet?.name.toLowerCase() === piece.name.trim().toLowerCase(),
      );
      const player = owner?.id ?? scene.playersOf(character?.sheet?.externalIds[PROGRAM] ?? "")?.[0];
      if (player && !scene.playersOf(item.id)?.length) scene.setPlayer(item.id, player);
      return { ...piece, playerCharacter: toParty || Boolean(owner ?? character) };
    });
    return enlist(pieces);
  };

  await entry("add", "Add to the fight", (links, items) => add(links, items, false));
  await entry("party", "Add to the fight's party", (links, items) => add(links, items, true));
  await entry("remove", "Remove from the fight", async ({ session }, items) =>
    session?.play((view) => {
      const combatants = combatantsByToken(view);
      const combatantIds = items.flatMap(({ id }) => combatants.get(id) ?? []);
      return combatantIds.length ? [command("removeCombatants", { combatantIds })] : [];
    }),
  );
}
