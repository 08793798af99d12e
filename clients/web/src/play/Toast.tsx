import type { Roll, View } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { combatants, listed, nameOf } from "../round/reading.js";
import type { ToastContent } from "./sending.js";

const SHOWN_MS = 6000;
const MOST_LINES = 3;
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
  toast?: ToastContent;
  refusal?: Error;
  onDismiss: () => void;
  children?: ComponentChildren;
}

function Told({ view, toast: { rolls, heading, lines } }: { view: View; toast: ToastContent }) {
  const count = rolls.length + lines.length;
  if (!count && !heading) return null;
  return (
    <ul class="toast">
      {heading && (
        <li>
          <b>{heading}</b>
        </li>
      )}
      {lines.slice(0, MOST_LINES).map((line, index) => (
        <li key={index}>{line}</li>
      ))}
      {rolls
        .slice(0, MOST_LINES)
        .map(({ rolled: { roll, purpose, words, side, combatantIds }, ruling }, index) => (
          <li key={index}>
            <span class="about">
              {side || listed(combatants(view, combatantIds).map(nameOf), 2)}{" "}
              <small>{ruling || purpose || words || roll?.expression}</small>
            </span>
            {roll && <Faces roll={roll} />}
            <b class="total">= {roll?.total}</b>
          </li>
        ))}
      {count > MOST_LINES && (
        <li>
          <small>and {count - MOST_LINES} more in the log</small>
        </li>
      )}
    </ul>
  );
}

/** The dice just rolled or what was just undone, for a moment; or why a command was refused, until the next. */
export function Toast({ view, toast, refusal, onDismiss, children }: Props) {
  const [faded, setFaded] = useState<ToastContent>();
  useEffect(() => {
    const timer = setTimeout(() => setFaded(toast), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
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
        toast && toast !== faded && <Told view={view} toast={toast} />
      )}
    </div>
  );
}
