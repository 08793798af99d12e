import OBR, { type Item } from "@owlbear-rodeo/sdk";
import { command } from "@turnlog/client";
import type { Session } from "@turnlog/tabletop";

import { combatantsByToken, ID, type Scene, warn } from "./scene.js";

/** Adds the game master's entries to the context menu of tokens. */
export async function createMenu(scene: Scene, current: () => Session | undefined): Promise<void> {
  const entry = (key: string, label: string, act: (session: Session, items: Item[]) => Promise<unknown>) =>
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
        const session = current();
        if (session) return void act(session, items);
        warn("Link a fight in the turnlog popover first.");
        void OBR.action.open();
      },
    });

  const add = (session: Session, items: Item[], toParty: boolean) => {
    const pieces = items.map((item) => {
      const owner = scene.party.find(({ id, role }) => id === item.createdUserId && role === "PLAYER");
      if (owner && !scene.playersOf(item.id).length) scene.setPlayer(item.id, owner.id);
      return { ...scene.piece(item), playerCharacter: toParty || Boolean(owner) };
    });
    return session.enlist(pieces);
  };

  await entry("add", "Add to the fight", (session, items) => add(session, items, false));
  await entry("party", "Add to the fight's party", (session, items) => add(session, items, true));
  await entry("remove", "Remove from the fight", (session, items) =>
    session.play((view) => {
      const combatants = combatantsByToken(view);
      const combatantIds = items.flatMap(({ id }) => combatants.get(id) ?? []);
      return combatantIds.length ? [command("removeCombatants", { combatantIds })] : [];
    }),
  );
}
