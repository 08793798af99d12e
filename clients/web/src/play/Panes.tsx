import { Phase } from "@turnlog/client";
import { useState } from "preact/hooks";

import { CombatantDialog, MoveDialog } from "../dialogs/CombatantDialog.js";
import { DamageDialog } from "../dialogs/DamageDialog.js";
import { RosterDialog } from "../dialogs/RosterDialog.js";
import { AddDialog } from "../dialogs/AddDialog.js";
import { useRevisions } from "../live/history.js";
import { isGameMaster } from "../round/reading.js";
import { Sides } from "../round/Sides.js";
import { Timeline } from "../round/Timeline.js";
import { Transcript } from "../round/Transcript.js";
import { useTable } from "./table.js";

const RECENT_REVISIONS = 60;
const PANES = ["Order", "Combatants", "Log"] as const;

function Order() {
  const { view, open } = useTable();
  const movable = isGameMaster(view) && view.phase === Phase.TURNS;
  return (
    <Timeline
      view={view}
      extra={({ combatantId }) =>
        movable && (
          <button type="button" class="quiet" onClick={() => open(<MoveDialog combatantId={combatantId} />)}>
            Move
          </button>
        )
      }
    />
  );
}

function Combatants() {
  const { view, open } = useTable();
  const live = view.phase !== Phase.ENDED;
  const master = isGameMaster(view);
  const wounds =
    live && (master || (view.combatants.some((who) => who.yours) && !view.settings?.forbidPlayerDamage));
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label="Everyone, by side">
      <Sides
        view={view}
        onOpen={live ? (who) => open(<CombatantDialog combatantId={who.id} />) : undefined}
        onHitPoints={wounds ? (who) => open(<DamageDialog targetId={who.id} />) : undefined}
      />
      {master && view.phase === Phase.SETUP && (
        <div class="drop-hint">
          <div class="row">
            <button type="button" onClick={() => open(<AddDialog />)}>
              Add combatants
            </button>
            <button type="button" onClick={() => open(<RosterDialog />)}>
              Choose a file
            </button>
          </div>
          <small>Or drop a spreadsheet, a bestiary or a saved fight anywhere on this page.</small>
        </div>
      )}
    </div>
  );
}

function Log() {
  const { client, view } = useTable();
  const after = Math.max(0, view.revision - RECENT_REVISIONS);
  return <Transcript revisions={useRevisions(client, view.encounterId, after, view.revision).value ?? []} />;
}

/** Side by side where there is room, and one at a time where there is not. */
export function Panes() {
  const { view } = useTable();
  const [chosen, setChosen] = useState<(typeof PANES)[number]>();
  const shown = chosen ?? (view.phase === Phase.TURNS && view.slots.length ? "Order" : "Combatants");
  const contents = { Order: <Order />, Combatants: <Combatants />, Log: <Log /> };
  return (
    <>
      <div class="switch" role="group" aria-label="Show">
        {PANES.map((pane) => (
          <button key={pane} type="button" aria-pressed={pane === shown} onClick={() => setChosen(pane)}>
            {pane}
          </button>
        ))}
      </div>
      {PANES.map((pane) => (
        <section
          key={pane}
          class={`pane ${pane.toLowerCase()} ${pane === shown ? "shown" : ""}`}
          aria-label={pane}
        >
          <h2>{pane}</h2>
          {contents[pane]}
        </section>
      ))}
    </>
  );
}
