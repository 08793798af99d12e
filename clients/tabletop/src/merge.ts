// A three-way merge of a tabletop's pieces with an encounter's combatants. It compares states, not events: an
// echo differs from nothing and so causes nothing, and a break in the connection needs no queue.
import {
  type CombatantView,
  command,
  type CommandInit,
  type Sheet,
  type View,
  Visibility,
} from "@turnlog/client";

import { ROLLS_ELSEWHERE, setRollsElsewhere } from "./elsewhere.js";
import { rolled } from "./rolls.js";
import type { Change, Facts, Piece } from "./tabletop.js";

/** What each side held when the two were last brought together. They differ where one cannot follow. */
export interface Agreed {
  pieceId: string;
  here: Facts;
  there: Facts;
  /** The piece's rolled total, which has been dealt with. */
  initiative?: number;
  /** True for a stand-in: the start of a campaign's fight replaces it with the party's own character. */
  provisional?: boolean;
}

/** What brings one combatant and its piece together. */
export interface Step {
  combatantId: string;
  commands: CommandInit[];
  change: Change;
  /** Something to tell the game master. */
  remark?: string;
  /** What holds once the step is done. Absent when the combatant is removed. */
  agreed?: Agreed;
}

export interface Plan {
  steps: Step[];
  /** Pieces with no combatant left to stand for. */
  dropped: string[];
}

const MAX_NAME = 200;
const TWO_WAY = ["hidden", "defeated", "hp", "tempHp"] as const;

const whole = (n: number | undefined) => (n === undefined ? n : Math.max(0, Math.round(n)));
export const sameName = (a = "", b = "") => a.trim().toLowerCase() === b.trim().toLowerCase();
const visibility = (hidden: boolean) => (hidden ? Visibility.HIDDEN : Visibility.VISIBLE);

/** A piece's facts within what turnlog takes: some games count hit points below zero or above the full number. */
export function factsOfPiece(piece: Piece): Facts {
  const maxHp = whole(piece.maxHp);
  return {
    name: [...(piece.alias ?? piece.name).trim()].slice(0, MAX_NAME).join("") || "Unnamed",
    hidden: piece.hidden,
    defeated: piece.defeated,
    maxHp,
    hp: piece.hp === undefined ? undefined : whole(Math.min(piece.hp, maxHp ?? Infinity)),
    tempHp: whole(piece.tempHp),
  };
}

function factsOf({ sheet, vitals }: CombatantView): Facts {
  const { hp, maxHp, tempHp, defeated } = vitals ?? {};
  const hidden = (sheet?.visibility ?? Visibility.VISIBLE) > Visibility.VISIBLE;
  return { name: sheet?.name ?? "", hidden, defeated, hp, maxHp, tempHp };
}

/** The piece of each combatant that has one. A piece of its own comes before one that only stands for it. */
export function paired(program: string, pieces: Piece[], view: View): Map<string, Piece> {
  const byId = new Map(pieces.map((piece) => [piece.id, piece]));
  const standing = new Map(pieces.map((piece) => [piece.standsFor, piece]));
  return new Map(
    view.combatants.flatMap(({ id, sheet }) => {
      const piece = byId.get(sheet?.externalIds[program] ?? "") ?? standing.get(id);
      return piece ? [[id, piece] as const] : [];
    }),
  );
}

export function entryOf(program: string, piece: Piece) {
  const here = factsOfPiece(piece);
  const { playerCharacter, initiativeBonus, dexterity, traits, initiative, character } = piece;
  const known: Partial<Omit<Sheet, "$typeName">> = character?.sheet ?? {};
  const sheet = {
    playerCharacter,
    initiativeBonus,
    dexterity,
    traits,
    name: here.name,
    // The game master must still be able to tell who it is.
    note: piece.alias && piece.name,
    externalIds: { [program]: piece.id },
    ...known,
    maxHp: here.maxHp ?? known.maxHp,
    visibility: visibility(here.hidden),
  };
  const { hp = character?.vitals?.hp, tempHp = character?.vitals?.tempHp } = here;
  // With an id of its own, a combatant cannot be added twice.
  return { id: character?.id ?? piece.id, count: 1, portable: true, sheet, hp, tempHp, initiative };
}

export function addition(program: string, piece: Piece): Step {
  const [here, entry] = [factsOfPiece(piece), entryOf(program, piece)];
  // This holds for one fight, so it is not in `entryOf`, which a campaign's party gets too.
  if (piece.ownRolls) entry.sheet.stats = { ...entry.sheet.stats, [ROLLS_ELSEWHERE]: true };
  const commands = [command("addCombatants", { entries: [entry] })];
  if (here.defeated) commands.push(command("setVitals", { combatantId: entry.id, defeated: true }));
  const agreed = { pieceId: piece.id, here, there: here, initiative: piece.initiative };
  return { combatantId: entry.id, commands, change: {}, agreed };
}

function commandsFor(who: CombatantView, sent: Partial<Facts>, wasKnown: boolean): CommandInit[] {
  const [combatantId, there] = [who.id, factsOf(who)];
  const commands: CommandInit[] = [];
  const sheet = {
    name: sent.name,
    maxHp: sent.maxHp,
    visibility: sent.hidden === undefined ? undefined : visibility(sent.hidden),
  };
  if (Object.values(sheet).some((value) => value !== undefined)) {
    commands.push(command("editCombatant", { combatantId, sheet }));
  }
  const { hp = there.hp ?? 0, tempHp = there.tempHp ?? 0, defeated } = sent;
  const [lostHp, lostTemp] = [(there.hp ?? 0) - hp, (there.tempHp ?? 0) - tempHp];
  // A loss is sent as damage, because only damage spoils a spell or tests concentration.
  const lost = lostHp + lostTemp;
  const struck = wasKnown && sent.maxHp === undefined && lostHp >= 0 && lostTemp >= 0 && lost > 0;
  if (struck) {
    const amount = { expression: `${lost}` };
    commands.push(command("damage", { targetIds: [combatantId], amount, ignoreDefences: true }));
  }
  let vitals = { hp: sent.hp, tempHp: sent.tempHp, defeated };
  // Damage takes temporary hit points first, which the tabletop may not have done.
  if (struck)
    vitals = lostHp && tempHp ? { hp, tempHp, defeated } : { hp: undefined, tempHp: undefined, defeated };
  if (Object.values(vitals).some((value) => value !== undefined)) {
    commands.push(command("setVitals", { combatantId, ...vitals }));
  }
  return commands;
}

function namesIn(view: View): Set<string> {
  return new Set(view.combatants.map(({ sheet }) => sheet?.name.toLowerCase() ?? ""));
}

/** A piece's new name, unless that is taken. An alias cannot wait for that, and gets a number instead. */
function newName(
  who: CombatantView,
  piece: Piece,
  last: Agreed | undefined,
  names: Set<string>,
): string | undefined {
  const { name } = factsOfPiece(piece);
  const renamed = last ? name !== last.here.name : piece.alias && !who.sheet?.name.startsWith(name);
  if (!renamed || piece.standsFor) return undefined;
  let free = name;
  const unmasked = who.sheet?.note === piece.name;
  for (let number = 2; (piece.alias || unmasked) && names.has(free.toLowerCase()); number++)
    free = `${name} ${number}`;
  if (names.has(free.toLowerCase())) return undefined;
  names.add(free.toLowerCase());
  return free;
}

function merged(
  who: CombatantView,
  piece: Piece,
  last: Agreed | undefined,
  names: Set<string>,
  view: View,
): Step {
  const [here, there] = [factsOfPiece(piece), factsOf(who)];
  const sent: Partial<Facts> = {};
  const change: Change = {};
  // With no past to go by the tabletop is believed, except that whoever is hidden on either side stays so.
  const leads = (fact: keyof Facts) =>
    last ? here[fact] !== last.here[fact] : fact === "hidden" ? here.hidden : !piece.standsFor;
  for (const fact of ["maxHp", ...TWO_WAY] as const) {
    if (here[fact] === undefined || here[fact] === there[fact]) continue;
    if (leads(fact)) Object.assign(sent, { [fact]: here[fact] });
    else if (fact !== "maxHp" && there[fact] !== undefined && there[fact] !== last?.there[fact]) {
      Object.assign(change, { [fact]: there[fact] });
    }
  }
  // A new full number would move the present one with it.
  if (sent.maxHp !== undefined) sent.hp = Math.min(change.hp ?? here.hp ?? sent.maxHp, sent.maxHp);
  const name = newName(who, piece, last, names);
  if (name) sent.name = name;
  const { initiative } = piece;
  const roll =
    initiative === undefined || initiative === last?.initiative ? undefined : rolled(who, initiative, view);
  const commands = [...commandsFor(who, sent, Boolean(last)), ...(roll?.commands ?? [])];
  // If this were put back as soon as it was undone, the game master could undo nothing before it.
  const undoing = last && view.redoRevision && !commands.length;
  if (piece.ownRolls !== undefined && !undoing)
    commands.unshift(...setRollsElsewhere(who, piece.ownRolls, view));
  return {
    combatantId: who.id,
    commands,
    change,
    remark: roll?.remark,
    agreed: { pieceId: piece.id, here, there: { ...there, ...sent }, initiative },
  };
}

/** Brings new pieces in. Each takes over a combatant of its name that has no piece, or else becomes a new one. */
export function joined(program: string, fresh: Piece[], pairs: Map<string, Piece>, view: View): Step[] {
  const free = new Set(view.combatants.filter(({ id }) => !pairs.has(id) || pairs.get(id)?.standsFor));
  const names = namesIn(view);
  return fresh.map((piece) => {
    const namesake = ({ sheet, vitals }: CombatantView) =>
      sameName(sheet?.name, piece.name) && vitals?.defeated === Boolean(piece.defeated);
    const who = [...free].find(({ id }) => id === piece.character?.id) ?? [...free].find(namesake);
    if (!who) return addition(program, piece);
    free.delete(who);
    const step = merged(who, piece, undefined, names, view);
    const sheet = { externalIds: { [program]: piece.id } };
    return {
      ...step,
      commands: [command("editCombatant", { combatantId: who.id, sheet }), ...step.commands],
    };
  });
}

/** Sorts the pieces that have no combatant into new ones, and those whose combatant has left. */
export function unpaired(program: string, pieces: Piece[], view: View, past: Map<string, Agreed>) {
  const taken = new Set(paired(program, pieces, view).values());
  const known = new Set([...past.values()].map(({ pieceId }) => pieceId));
  const loose = pieces.filter((piece) => !taken.has(piece));
  const left = (piece: Piece) => Boolean(piece.standsFor) || known.has(piece.id);
  return { fresh: loose.filter((piece) => !left(piece)), left: loose.filter(left) };
}

export function plan(
  { program, listsAll }: { program: string; listsAll: boolean },
  pieces: Piece[],
  view: View,
  past: Map<string, Agreed>,
): Plan {
  const pairs = paired(program, pieces, view);
  const { fresh, left } = unpaired(program, pieces, view, past);
  const steps = joined(program, fresh, pairs, view);
  const settled = new Set(steps.map(({ combatantId }) => combatantId));
  const names = namesIn(view);
  for (const who of view.combatants) {
    if (settled.has(who.id)) continue;
    const [piece, last] = [pairs.get(who.id), past.get(who.id)];
    // The tabletop may have made a row to stand for them in the moment after their own was deleted.
    const deleted =
      listsAll && last && (!piece || (piece.standsFor && !pieces.some(({ id }) => id === last.pieceId)));
    if (piece && !deleted)
      steps.push(merged(who, piece, last?.pieceId === piece.id ? last : undefined, names, view));
    else if (deleted) {
      const commands = [command("removeCombatants", { combatantIds: [who.id] })];
      steps.push({ combatantId: who.id, commands, change: {} });
    }
  }
  return { steps, dropped: left.map(({ id }) => id) };
}
