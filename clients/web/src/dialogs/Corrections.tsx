import { type CombatantView, Phase, TurnStatus } from "@turnlog/client";
import type { VNode } from "preact";

import { useTable } from "../play/table.js";
import { isGameMaster } from "../round/reading.js";
import { DeclareDialog } from "./DeclareDialog.js";
import { InitiativeDialog } from "./InitiativeDialog.js";
import { MoveDialog } from "./MoveDialog.js";

const UNPLACED = [TurnStatus.JOINS_NEXT_ROUND, TurnStatus.NO_ACTION, TurnStatus.TO_ROLL];

export function isUnplaced(who: CombatantView): boolean {
  return UNPLACED.includes(who.status);
}

/** The game master's buttons for changing where someone stands in the round. `slotId` names one place. */
export function Corrections({ who, slotId }: { who: CombatantView; slotId?: string }) {
  const { view, system, open } = useTable();
  const settled = view.phase === Phase.TURNS;
  const prepared = view.phase === Phase.SETUP || view.phase === Phase.INITIATIVE;
  if (!isGameMaster(view) || !(settled || prepared) || who.vitals?.defeated) return null;
  const button = (label: string, dialog: VNode) => (
    <button type="button" onClick={() => open(dialog)}>
      {label}
    </button>
  );
  return (
    <>
      {settled &&
        button(isUnplaced(who) ? "Place now" : "Move", <MoveDialog combatantId={who.id} slotId={slotId} />)}
      {button("Initiative", <InitiativeDialog who={who} />)}
      {settled &&
        Boolean(system?.declaration?.fields.length) &&
        button("Declaration", <DeclareDialog among={[who]} />)}
    </>
  );
}
