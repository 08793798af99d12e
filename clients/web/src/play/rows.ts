import type { CombatantView, Prompt } from "@turnlog/client";

import { grouped, labelOf } from "../round/reading.js";

const MOST_KEYS = 9;

/** One combatant, or members of a group who answer as one. */
export interface Row {
  key: string;
  label: string;
  members: CombatantView[];
  /** Those of its members who have one. */
  prompts: Prompt[];
  /** The saved actions that any of the prompts offers. */
  actions: string[];
}

/** A group's members share a row unless `apart` tells them apart. */
export function rowsOf(
  everyone: readonly CombatantView[],
  prompts: readonly Prompt[],
  apart: (who: CombatantView, prompt?: Prompt) => string,
): Row[] {
  const promptOf = new Map(prompts.map((prompt) => [prompt.combatantIds[0], prompt]));
  const rows = grouped(everyone, (who) =>
    who.sheet?.group ? JSON.stringify([who.sheet.group, apart(who, promptOf.get(who.id))]) : who.id,
  );
  return [...rows.values()].map((members) => {
    const own = members.flatMap((who) => promptOf.get(who.id) ?? []);
    return {
      key: members[0]?.id ?? "",
      label: labelOf(members),
      members,
      prompts: own,
      actions: [...new Set(own.flatMap((prompt) => prompt.actions))],
    };
  });
}

/** The ids of the row's members who are offered an action. */
export function offered({ prompts }: Row, action: string): string[] {
  return prompts.filter(({ actions }) => actions.includes(action)).flatMap((prompt) => prompt.combatantIds);
}

/** The key that presses a row's button. */
export function digit(index: number): string | undefined {
  return index < MOST_KEYS ? `${index + 1}` : undefined;
}
