import type { Roll, Rolled, View } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { combatants, listed, nameOf } from "../round/reading.js";

const SHOWN_MS = 6000;
const MOST_ROLLS = 3;
const MOST_DICE = 12;

export function Faces({ roll: { dice } }: { roll: Roll }) {
  return (
    <span class="faces">
      {dice.slice(0, MOST_DICE).map((die, place) => (
        <span key={place} class={die.dropped ? "die out" : "die"}>
          {die.face}
        </span>
      ))}
      {dice.length > MOST_DICE && "…"}
    </span>
  );
}

interface Props {
  view: View;
  rolls: Rolled[];
  refusal?: Error;
  onDismiss: () => void;
  children?: ComponentChildren;
}

/** The dice just rolled, for a moment, or why a command was refused, until the next. */
export function Toast({ view, rolls, refusal, onDismiss, children }: Props) {
  const [faded, setFaded] = useState<Rolled[]>();
  useEffect(() => {
    const timer = setTimeout(() => setFaded(rolls), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [rolls]);
  const shown = faded === rolls ? [] : rolls;
  return (
    <div class="toasts" aria-live="polite">
      {children}
      {refusal ? (
        <div class="toast refusal">
          <Problem error={refusal} />
          <button type="button" class="quiet" aria-label="Dismiss" onClick={onDismiss}>
            ✕
          </button>
        </div>
      ) : (
        shown.length > 0 && (
          <ul class="toast">
            {shown.slice(0, MOST_ROLLS).map(({ roll, purpose, side, combatantIds }, index) => (
              <li key={index}>
                <span class="about">
                  {side || listed(combatants(view, combatantIds).map(nameOf), 2)}{" "}
                  <small>{purpose || roll?.expression}</small>
                </span>
                {roll && <Faces roll={roll} />}
                <b class="total">= {roll?.total}</b>
              </li>
            ))}
            {shown.length > MOST_ROLLS && (
              <li>
                <small>and {shown.length - MOST_ROLLS} more in the log</small>
              </li>
            )}
          </ul>
        )
      )}
    </div>
  );
}
