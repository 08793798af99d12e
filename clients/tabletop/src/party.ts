import { type Client, type CombatantView, command, type CommandInit } from "@turnlog/client";

import { entryOf, sameName } from "./merge.js";
import type { Piece } from "./tabletop.js";

/**
 * Finds each player character's piece in a campaign's party, or adds it there. A member plays characters of the
 * party, so a combatant must have its character's id.
 */
export async function enrol(
  client: Client,
  campaignId: string,
  program: string,
  pieces: Piece[],
): Promise<Piece[]> {
  const own = pieces.filter((piece) => piece.playerCharacter);
  if (!own.length) return pieces;
  let party = (await client.call("getEncounter", { encounterId: campaignId })).view!.combatants;
  const free = new Set(party);
  const found = new Map<Piece, CombatantView>();
  const ways: ((who: CombatantView, piece: Piece) => boolean)[] = [
    (who, piece) => who.sheet?.externalIds[program] === piece.id,
    (who, piece) => sameName(who.sheet?.name, piece.name),
    // The second of two wolves has joined as "Wolf 2".
    (who, piece) => sameName(who.sheet?.name.replace(/ \d+$/, ""), piece.name),
  ];
  for (const fits of ways) {
    for (const piece of own.filter((one) => !found.has(one))) {
      const who = [...free].find((one) => fits(one, piece));
      if (who && free.delete(who)) found.set(piece, who);
    }
  }

  const commands = own.flatMap((piece): CommandInit[] => {
    const who = found.get(piece);
    if (!who) return [command("addCombatants", { entries: [entryOf(program, piece)] })];
    if (who.sheet?.externalIds[program] === piece.id) return [];
    // A character's bonus grows between fights, and the tabletop has the sheet that is played from.
    const { externalIds, initiativeBonus, traits } = entryOf(program, piece).sheet;
    const sheet = { externalIds, initiativeBonus, traits };
    return [command("editCombatant", { combatantId: who.id, sheet, portable: true })];
  });
  if (commands.length) party = (await client.submit(campaignId, ...commands)).view!.combatants;
  return pieces.map((piece) => ({
    ...piece,
    character: party.find(({ sheet }) => sheet?.externalIds[program] === piece.id),
  }));
}
