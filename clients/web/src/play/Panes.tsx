import { type CombatantView, Phase } from "@turnlog/client";
import { useState } from "preact/hooks";

import { AddDialog } from "../dialogs/AddDialog.js";
import { CombatantDialog } from "../dialogs/CombatantDialog.js";
import { Corrections, isUnplaced } from "../dialogs/Corrections.js";
import { DamageDialog } from "../dialogs/DamageDialog.js";
import { MoveDialog } from "../dialogs/MoveDialog.js";
import { OverruleButton } from "../dialogs/OverruleDialog.js";
import { RosterDialog } from "../dialogs/RosterDialog.js";
import { attemptIn } from "../round/outcomes.js";
import { combatant, isGameMaster, mayWound, nameOf } from "../round/reading.js";
import { Member, Sides } from "../round/Sides.js";
import { statusOf } from "../round/statuses.js";
import { Timeline } from "../round/Timeline.js";
import { Transcript } from "../round/Transcript.js";
import { useTable } from "./table.js";

const PANES = ["Order", "Combatants", "Log"] as const;

/** Those who have no turn in this round's order, and why. */
function Unplaced() {
  const { view, open } = useTable();
  const unplaced = view.combatants.filter(isUnplaced);
  if (!unplaced.length) return null;
  return (
    <ul class="unplaced" aria-label="Not in the order">
      {unplaced.map((who) => (
        <li key={who.id}>
          <span>
            <span class="name">{nameOf(who)}</span> <small>{statusOf(who)}</small>
          </span>
          {isGameMaster(view) && (
            <button type="button" class="quiet" onClick={() => open(<MoveDialog combatantId={who.id} />)}>
              Place now
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

function Order() {
  const { view } = useTable();
  return (
    <Timeline
      view={view}
      extra={({ combatantId, extra }, slot) => {
        const who = combatant(view, combatantId);
        return who && !extra && <Corrections who={who} slotId={slot.id} />;
      }}
    >
      <Unplaced />
    </Timeline>
  );
}

function useMemberHandlers() {
  const { view, open } = useTable();
  if (view.phase === Phase.ENDED) return {};
  return {
    onOpen: (who: CombatantView) => open(<CombatantDialog combatantId={who.id} />),
    onHitPoints: mayWound(view)
      ? (who: CombatantView) => open(<DamageDialog targetId={who.id} />)
      : undefined,
  };
}

function Combatants() {
  const { view, open } = useTable();
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label="Everyone, by side">
      <Sides view={view} {...useMemberHandlers()} />
      {isGameMaster(view) && view.phase === Phase.SETUP && (
        <div class="drop-hint">
          <div class="row">
            <button type="button" onClick={() => open(<AddDialog />)}>
              Add combatants
            </button>
            <button type="button" onClick={() => open(<RosterDialog />)}>
              Paste, or a file
            </button>
          </div>
          <small>Or drop a file, or paste a stat block, anywhere on this page.</small>
        </div>
      )}
    </div>
  );
}

function Log() {
  const { revisions } = useTable();
  return (
    <Transcript
      revisions={revisions}
      extra={(event) => {
        const attempt = attemptIn(event);
        return attempt && <OverruleButton sequence={event.sequence} attempt={attempt} />;
      }}
    />
  );
}

/** Side by side where there is room, and one at a time where there is not. */
export function Panes() {
  const { view } = useTable();
  const [chosen, setChosen] = useState<(typeof PANES)[number]>();
  const shown = chosen ?? (view.phase === Phase.TURNS && view.slots.length ? "Order" : "Combatants");
  const mine = view.combatants.filter((who) => who.yours).slice(0, 3);
  const handlers = useMemberHandlers();
  const contents = { Order: <Order />, Combatants: <Combatants />, Log: <Log /> };
  return (
    <>
      {mine.length > 0 && shown !== "Combatants" && (
        <ul class="mine card" aria-label="Yours">
          {mine.map((who) => (
            <Member key={who.id} view={view} who={who} {...handlers} />
          ))}
        </ul>
      )}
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
