import { PlaceStatus, type Slot, SlotStatus, type View } from "@turnlog/client";
import { useRef } from "preact/hooks";

import { Clock } from "../round/Clock.js";
import { useFit } from "../round/fit.js";
import { Now } from "../round/Now.js";
import { combatants, headline, healthOf, inShort, stage } from "../round/reading.js";
import { Sides } from "../round/Sides.js";
import { waitingFor } from "../round/statuses.js";
import { Timeline } from "../round/Timeline.js";
import { Token } from "../round/Token.js";

const CROWD = 16;
const SLOTS_ON_OVERLAY = 5;
// Shares of the usual type. A longer order follows the active turn, but everyone must be among the combatants.
const SMALLEST_ORDER = 0.7;
const SMALLEST_COMBATANTS = 0.3;

/** A view with nothing to press. */
export function Scene({ view, past }: { view: View; past?: boolean }) {
  return (
    <>
      <div class="stage">
        <Now view={view} past={past} />
      </div>
      <section class="pane order shown" aria-label="Order">
        <h2>Order</h2>
        <Timeline view={view} />
      </section>
      <section
        class={`pane combatants shown ${view.combatants.length > CROWD ? "crowd" : ""}`}
        aria-label="Combatants"
      >
        <h2>Combatants</h2>
        <div class="scroll" tabIndex={0} role="group" aria-label="Everyone, by side">
          <Sides view={view} />
        </div>
      </section>
    </>
  );
}

/** For a TV across the room. Nobody scrolls one, so its type shrinks until all fits. */
export function Display({ view }: { view: View }) {
  const display = useRef<HTMLDivElement>(null);
  useFit(display, ".combatants .scroll", SMALLEST_COMBATANTS);
  useFit(display, ".order .scroll", SMALLEST_ORDER);
  return (
    <div class="frame">
      <div class="display" ref={display} data-revision={view.revision}>
        <Scene view={view} />
      </div>
    </div>
  );
}

/** For a browser source in streaming software: who acts and who follows, over whatever is behind. */
export function Overlay({ view, online }: { view: View; online: boolean }) {
  const stillToAct = ({ places }: Slot) =>
    places.flatMap(({ status, combatantId }) =>
      status === PlaceStatus.ACTIVE || status === PlaceStatus.WAITING ? combatantId : [],
    );
  const slots = view.slots.filter((slot) => stillToAct(slot).length).slice(0, SLOTS_ON_OVERLAY);
  return (
    <main class="overlay" data-revision={view.revision}>
      <h1>
        {stage(view)}
        {!slots.length && <small>{waitingFor(view) || headline(view)}</small>}
        <Clock view={view} />
        {!online && <small>offline</small>}
      </h1>
      <ol>
        {slots.map((slot) => {
          const actors = combatants(view, stillToAct(slot));
          const [first] = actors;
          return (
            <li key={slot.id} aria-current={slot.status === SlotStatus.ACTIVE ? "step" : undefined}>
              <Token view={view} who={first} />
              <span>
                <b>{inShort(actors, 2)}</b>
                <small>
                  {[slot.label, first && actors.length === 1 && healthOf(first)].filter(Boolean).join(" · ")}
                </small>
              </span>
            </li>
          );
        })}
      </ol>
    </main>
  );
}
