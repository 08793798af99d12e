import type { View } from "@turnlog/client";

import { Chip } from "../controls/chips.js";
import { type Choice, Select } from "../controls/fields.js";
import { useRemembered } from "../controls/remembered.js";
import { useTable } from "../play/table.js";
import { isGameMaster, nameOf, playable } from "../round/reading.js";

const REAL_DICE = "turnlog real dice";

export function choicesOf(combatants: View["combatants"]): Choice[] {
  return combatants.map((who) => ({ id: who.id, label: nameOf(who) }));
}

/** Asks who does something, as the input `source`. It starts on whoever of the viewer's is acting. */
export function SourceSelect({
  view,
  label,
  assume = true,
}: {
  view: View;
  label: string;
  assume?: boolean;
}) {
  const mine = playable(view);
  const acting = mine.find((who) => view.activeCombatantIds.includes(who.id));
  const master = isGameMaster(view);
  const initial = master ? (assume && acting?.id) || "" : (acting ?? mine[0])?.id;
  return <Select label={label} name="source" choices={choicesOf(mine)} none="Nobody" initial={initial} />;
}

export function mayEnterFaces(view: View): boolean {
  return isGameMaster(view) || !view.settings?.forbidPlayerEnteredRolls;
}

/** True when this device's user rolls dice of their own, and may. */
export function useRealDice(): boolean {
  const [wanted] = useRemembered(REAL_DICE);
  return mayEnterFaces(useTable().view) && wanted;
}

export function RealDice() {
  const [on, setOn] = useRemembered(REAL_DICE);
  return mayEnterFaces(useTable().view) ? (
    <Chip on={on} onClick={() => setOn(!on)}>
      Real dice
    </Chip>
  ) : null;
}
