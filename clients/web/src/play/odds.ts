import { type ActionOdds, type Client, type CombatantView, Phase, type View } from "@turnlog/client";
import { useCallback, useMemo } from "preact/hooks";

import { useAnswer } from "../live/answer.js";
import { playable } from "../round/reading.js";

// The service's limit for one question.
const MOST_ACTIONS = 100;
const SETTLE_MS = 150;

/** The odds of what each combatant could do, by their id. It has those who declare or act now. */
export type Odds = ReadonlyMap<string, readonly ActionOdds[]>;

/** Someone who types, or declares for one after another, needs no odds in between. */
export async function settle(signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  signal.throwIfAborted();
}

function stateOf({ effects, declared, counters, vitals }: CombatantView) {
  const conditions = effects.map(({ condition, value }) => [condition, value]);
  return [conditions, declared, counters, vitals?.defeated, vitals?.hp === 0];
}

/** Those who are choosing, as many as one question can hold. Members of a group who are alike count once. */
function choosers(view: View): string[] {
  const asked = new Set(
    view.prompts.flatMap(({ optional, actions, combatantIds }) =>
      actions.length && !(optional && view.phase === Phase.SETUP) ? combatantIds : [],
    ),
  );
  const counts = new Map<string, number>();
  let total = 0;
  return playable(view).flatMap((who) => {
    if (!asked.has(who.id) && !(who.declared && view.phase === Phase.INITIATIVE)) return [];
    const likeness = JSON.stringify([who.sheet?.group || who.id, stateOf(who)]);
    if (!counts.has(likeness)) {
      const count = 1 + (who.sheet?.actions.length ?? 0);
      if (total + count > MOST_ACTIONS) return [];
      counts.set(likeness, count);
      total += count;
    }
    return who.id;
  });
}

/** All that the odds rest on, as text. Wounds, rolls, notes and moves leave it as it is. */
function groundsOf(view: View): string {
  const { round, phase, options, rulesetOptions, sides } = view;
  const everyone = view.combatants.map((who) => [who.id, who.sheet, stateOf(who)]);
  return JSON.stringify([round, phase, options, rulesetOptions, sides, everyone]);
}

/** Asks only when something has changed that bears on the answer. Absent when the table plays without odds. */
export function useOdds(client: Client, view: View): Odds | undefined {
  const { encounterId } = view;
  const hidden = Boolean(view.settings?.hideOdds);
  const { ids, grounds } = useMemo(() => {
    const chosen = hidden ? [] : choosers(view);
    return { ids: JSON.stringify(chosen), grounds: chosen.length ? groundsOf(view) : "" };
  }, [view, hidden]);
  const { value, error } = useAnswer(
    useCallback(
      async (signal): Promise<Odds> => {
        if (!grounds) return new Map();
        await settle(signal);
        const combatantIds = JSON.parse(ids) as string[];
        const { combatants } = await client.call("getOdds", { encounterId, combatantIds }, { signal });
        return new Map(combatants.flatMap((alike) => alike.combatantIds.map((id) => [id, alike.actions])));
      },
      [client, encounterId, ids, grounds],
    ),
  );
  // Odds that could not be renewed may be wrong by now, and play needs none.
  return hidden ? undefined : (!error && value) || new Map();
}

export function oddsOf(odds: Odds | undefined, combatantId = "", action: string): ActionOdds | undefined {
  return odds?.get(combatantId)?.find((one) => one.action === action);
}
