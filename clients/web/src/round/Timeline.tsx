import { Phase, type Place, PlaceStatus, type Slot, SlotStatus, type View } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { combatant, combatants, grouped, labelOf, listed, nameOf } from "./reading.js";
import { whyMissed } from "./statuses.js";
import { Token } from "./Token.js";

const MOST_APART = 8;

interface Bar {
  /** The index of the slot in which it completes; the number of slots when that is in a later round. */
  end: number;
  /** Everyone who began one, by name. */
  casters: string[];
  /** What is still being cast, and by whom. None once all of it has gone off or is lost. */
  castings: string[];
}

/** A spell is begun as the round opens, or in an earlier one. Those that complete together share a bar. */
function spellBars(view: View): Bar[] {
  const ends = new Map<string, number>();
  view.slots.forEach(({ places }, index) => {
    for (const place of places) if (place.completesCasting) ends.set(place.combatantId, index);
  });
  const bars = new Map<number, Bar>();
  for (const who of view.combatants.filter(({ id, casting }) => casting || ends.has(id))) {
    const end = ends.get(who.id) ?? view.slots.length;
    const bar = bars.get(end) ?? { end, casters: [], castings: [] };
    bars.set(end, bar);
    bar.casters.push(nameOf(who));
    const due = ends.has(who.id) ? "" : ` (due in round ${who.casting?.dueRound})`;
    if (who.casting) bar.castings.push(`${nameOf(who)} begins ${who.casting.name}${due}`);
  }
  return [...bars.values()].sort((a, b) => b.end - a.end);
}

function Lanes({ bars, row }: { bars: Bar[]; row: number }) {
  return (
    <span class="lanes" aria-hidden="true">
      {bars.map(({ end, castings }, lane) => (
        <i
          key={lane}
          title={listed(castings)}
          class={`${row < 0 ? "start" : row < end ? "through" : row === end ? "end" : ""} ${castings.length ? "" : "over"}`}
        />
      ))}
    </span>
  );
}

/** In a crowded slot, the members of a group who fare alike are drawn as one. */
function drawnTogether(view: View, { places }: Slot): Place[][] {
  const keyOf = ({ combatantId, status, completesCasting }: Place) => {
    const who = combatant(view, combatantId);
    const group = places.length > MOST_APART && !completesCasting && !who?.yours && who?.sheet?.group;
    return JSON.stringify([group ? [group] : combatantId, status, completesCasting]);
  };
  return [...grouped(places, keyOf).values()];
}

function Actor({ view, places }: { view: View; places: Place[] }) {
  const [place] = places;
  if (!place) return null;
  const members = combatants(view, [...new Set(places.map(({ combatantId }) => combatantId))]);
  const [who] = members;
  const missed = whyMissed(place.status);
  const finished = place.status === PlaceStatus.DONE;
  return (
    <span class={`actor ${missed ? "out" : ""} ${finished ? "finished" : ""}`}>
      <Token view={view} who={who} />
      <span class="called">
        <span class="name">{labelOf(members)}</span>
        {who?.yours && <span class="tag you">you</span>}
        {place.completesCasting && !missed && (
          <span class="tag spell">{finished ? "completed" : (who?.casting?.name ?? "completes")}</span>
        )}
        {missed && <span class="tag">{missed}</span>}
      </span>
    </span>
  );
}

const EMPTY: Partial<Record<Phase, string>> = {
  [Phase.SETUP]: "The order appears once the fight has started.",
  [Phase.INITIATIVE]: "The order appears once initiative is settled.",
  [Phase.TURNS]: "The order grows as the round is played.",
  [Phase.ENDED]: "The fight is over.",
};

interface Props {
  view: View;
  /** More to show with a place's reason. */
  extra?: (place: Place, slot: Slot) => ComponentChildren;
  /** What follows the last slot. */
  children?: ComponentChildren;
}

/** The round from top to bottom. Actors who share a slot stand side by side. */
export function Timeline({ view, extra, children }: Props) {
  const [opened, setOpened] = useState("");
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // Only this pane scrolls: the page must not move under a thumb.
    const pane = scroller.current;
    const active = pane?.querySelector<HTMLElement>("[aria-current]");
    pane?.scrollTo({ top: active ? active.offsetTop - pane.clientHeight / 4 : 0 });
  }, [view.activeSlotId, view.round]);

  const bars = spellBars(view);
  const casting = bars.flatMap((bar) => bar.castings);
  const casters = bars.flatMap((bar) => bar.casters);
  return (
    <div class="scroll" ref={scroller}>
      {!view.slots.length && <p class="empty">{EMPTY[view.phase]}</p>}
      {bars.length > 0 && (
        <div class="castings">
          <Lanes bars={bars} row={-1} />
          <p>{casting.length ? listed(casting) : `${listed(casters)} began casting`}</p>
        </div>
      )}
      <ol class="timeline">
        {view.slots.map((slot, row) => (
          <li
            key={slot.id}
            class={SlotStatus[slot.status].toLowerCase()}
            aria-current={slot.status === SlotStatus.ACTIVE ? "step" : undefined}
          >
            {bars.length > 0 && <Lanes bars={bars} row={row} />}
            <div class={slot.places.length > 2 ? "slot crowded" : "slot"}>
              <button
                type="button"
                aria-expanded={opened === slot.id}
                onClick={() => setOpened(opened === slot.id ? "" : slot.id)}
              >
                <span class="label">{slot.label}</span>
                <span class="actors">
                  {drawnTogether(view, slot).map((places, index) => (
                    <Actor key={index} view={view} places={places} />
                  ))}
                </span>
                {slot.status === SlotStatus.DONE && <span class="spoken">done</span>}
              </button>
              {opened === slot.id && (
                <ul class="reasons">
                  {slot.places.map((place, index) => (
                    <li key={index}>
                      <span>
                        <b>{nameOf(combatant(view, place.combatantId))}:</b>{" "}
                        {place.reason || "no reason is shown"}
                        {place.note && <em> {place.note}</em>}
                      </span>
                      {extra?.(place, slot)}
                    </li>
                  ))}
                </ul>
              )}
            </div>
          </li>
        ))}
      </ol>
      {children}
    </div>
  );
}
