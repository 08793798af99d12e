import { SlotStatus, type View } from "@turnlog/client";

import { Now } from "../round/Now.js";
import { actorsOf, headline, healthOf, listed, nameOf, stage, upcoming } from "../round/reading.js";
import { Sides } from "../round/Sides.js";
import { Timeline } from "../round/Timeline.js";
import { Token } from "../round/Token.js";

const CROWD = 16;
const SLOTS_ON_OVERLAY = 5;

/** A view with nothing to press. */
export function Scene({ view }: { view: View }) {
  return (
    <>
      <div class="stage">
        <Now view={view} />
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

/** For a TV across the room. */
export function Display({ view }: { view: View }) {
  return (
    <div class="frame">
      <div class="display" data-revision={view.revision}>
        <Scene view={view} />
      </div>
    </div>
  );
}

/** For a browser source in streaming software: who acts and who follows, over whatever is behind. */
export function Overlay({ view, online }: { view: View; online: boolean }) {
  const active = view.slots.filter(({ status }) => status === SlotStatus.ACTIVE);
  const slots = [...active, ...upcoming(view)].slice(0, SLOTS_ON_OVERLAY);
  return (
    <main class="overlay" data-revision={view.revision}>
      <h1>
        {stage(view)}
        {!slots.length && <small>{headline(view)}</small>}
        {!online && <small>offline</small>}
      </h1>
      <ol>
        {slots.map((slot) => {
          const actors = actorsOf(view, slot);
          const [first] = actors;
          return (
            <li key={slot.id} aria-current={slot.status === SlotStatus.ACTIVE ? "step" : undefined}>
              <Token view={view} who={first} />
              <span>
                <b>{listed(actors.map(nameOf), 2)}</b>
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
