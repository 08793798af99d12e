import type { Rolled, View } from "@turnlog/client";
import { useEffect, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { combatants, listed, nameOf } from "../round/reading.js";

const SHOWN_MS = 6000;
const MOST_ROLLS = 3;
const MOST_DICE = 12;

interface Props {
  view: View;
  rolls: Rolled[];
  refusal?: Error;
  onDismiss: () => void;
}

/** The dice just rolled, for a moment, or why a command was refused, until the next. */
export function Toast({ view, rolls, refusal, onDismiss }: Props) {
  const [faded, setFaded] = useState<Rolled[]>();
  useEffect(() => {
    const timer = setTimeout(() => setFaded(rolls), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [rolls]);
  const shown = faded === rolls ? [] : rolls;
  return (
    <div class="toasts" aria-live="polite">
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
                  <small>{[purpose, roll?.expression].filter(Boolean).join(" · ")}</small>
                </span>
                <span class="faces">
                  {roll?.dice.slice(0, MOST_DICE).map((die, place) => (
                    <span key={place} class={die.dropped ? "die out" : "die"}>
                      {die.face}
                    </span>
                  ))}
                  {(roll?.dice.length ?? 0) > MOST_DICE && "…"}
                </span>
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
