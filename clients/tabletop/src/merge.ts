// A three-way merge of a tabletop's pieces with an encounter's combatants. It compares states, not events: an
// echo differs from nothing and so causes nothing, and a break in the connection needs no queue.
import { type CombatantView, command, type CommandInit, type View, Visibility } from "@turnlog/client";

import type { Change, Facts, Piece } from "./tabletop.js";

/** What each side held when the two were last brought together. They differ where one cannot follow. */
export interface Agreed {
  pieceId: string;
  here: Facts;
  there: Facts;
}

/** What brings one combatant and its piece together. */
export interface Step {
  combatantId: string;
  commands: CommandInit[];
  change: Change;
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
const same = (a = "", b = "") => a.toLowerCase() === b.toLowerCase();
const visibility = (hidden: boolean) => (hidden ? Visibility.HIDDEN : Visibility.VISIBLE);

/** A piece's facts within what turnlog takes: some games count hit points below zero or above the full number. */
export function factsOfPiece(piece: Piece): Facts {
  const maxHp = whole(piece.maxHp);
  return {
    name: [...piece.name.trim()].slice(0, MAX_NAME).join("") || "Unnamed",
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

function addition(program: string, piece: Piece): Step {
  const here = factsOfPiece(piece);
  const { playerCharacter, initiativeBonus, dexterity, initiative } = piece;
  const sheet = {
    name: here.name,
    maxHp: here.maxHp,
    visibility: visibility(here.hidden),
    externalIds: { [program]: piece.id },
    playerCharacter,
    initiativeBonus,
    dexterity,
  };
  // With the piece's id as its own, a combatant cannot be added twice.
  const entry = { id: piece.id, count: 1, sheet, hp: here.hp, tempHp: here.tempHp, initiative };
  const commands = [command("addCombatants", { entries: [entry] })];
  if (here.defeated) commands.push(command("setVitals", { combatantId: piece.id, defeated: true }));
  return { combatantId: piece.id, commands, change: {}, agreed: { pieceId: piece.id, here, there: here } };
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
  const struck = wasKnown && sent.maxHp === undefined && lostHp > 0 && lostTemp >= 0 && tempHp === 0;
  if (struck) {
    commands.push(
      command("damage", { targetIds: [combatantId], amount: { expression: `${lostHp + lostTemp}` } }),
    );
  }
  const vitals = struck ? { defeated } : { hp: sent.hp, tempHp: sent.tempHp, defeated };
  if (Object.values(vitals).some((value) => value !== undefined)) {
    commands.push(command("setVitals", { combatantId, ...vitals }));
  }
  return commands;
}

function merged(who: CombatantView, piece: Piece, last: Agreed | undefined, names: Set<string>): Step {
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
  if (last && !piece.standsFor && leads("name") && !names.has(here.name.toLowerCase())) {
    sent.name = here.name;
    names.add(here.name.toLowerCase());
  }
  const agreed = { pieceId: piece.id, here, there: { ...there, ...sent } };
  return { combatantId: who.id, commands: commandsFor(who, sent, Boolean(last)), change, agreed };
}

/** Brings new pieces in. Each takes over a combatant of its name that has no piece, or else becomes a new one. */
export function joined(program: string, fresh: Piece[], pairs: Map<string, Piece>, view: View): Step[] {
  const free = new Set(view.combatants.filter(({ id }) => !pairs.has(id) || pairs.get(id)?.standsFor));
  return fresh.map((piece) => {
    const who = [...free].find(
      ({ sheet, vitals }) =>
        same(sheet?.name, piece.name.trim()) && vitals?.defeated === Boolean(piece.defeated),
    );
    if (!who) return addition(program, piece);
    free.delete(who);
    const step = merged(who, piece, undefined, new Set());
    const sheet = { externalIds: { [program]: piece.id } };
    return {
      ...step,
      commands: [command("editCombatant", { combatantId: who.id, sheet }), ...step.commands],
    };
  });
}

export function plan(
  { program, listsAll }: { program: string; listsAll: boolean },
  pieces: Piece[],
  view: View,
  past: Map<string, Agreed>,
): Plan {
  const pairs = paired(program, pieces, view);
  const [taken, known] = [new Set(pairs.values()), new Set([...past.values()].map(({ pieceId }) => pieceId))];
  const loose = pieces.filter((piece) => !taken.has(piece));
  const left = (piece: Piece) => Boolean(piece.standsFor) || known.has(piece.id);
  const steps = joined(
    program,
    loose.filter((piece) => !left(piece)),
    pairs,
    view,
  );
  const settled = new Set(steps.map(({ combatantId }) => combatantId));
  const names = new Set(view.combatants.map(({ sheet }) => sheet?.name.toLowerCase() ?? ""));
  for (const who of view.combatants) {
    if (settled.has(who.id)) continue;
    const [piece, last] = [pairs.get(who.id), past.get(who.id)];
    if (piece) steps.push(merged(who, piece, last?.pieceId === piece.id ? last : undefined, names));
    else if (last && listsAll) {
      const commands = [command("removeCombatants", { combatantIds: [who.id] })];
      steps.push({ combatantId: who.id, commands, change: {} });
    }
  }
  return { steps, dropped: loose.filter(left).map(({ id }) => id) };
}
