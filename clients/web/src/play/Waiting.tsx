import type { CommandInit, View } from "@turnlog/client";
import { useEffect, useState } from "preact/hooks";

import { inWords } from "../controls/problem.js";
import { combatants, listed, nameOf } from "../round/reading.js";
import type { Outbox, Unsent } from "./outbox.js";

// A request that is answered sooner is never shown.
const UNNOTICED_MS = 600;

function about(view: View, { kind }: CommandInit): string {
  const names = (word: string, ...ids: (string[] | undefined)[]) => {
    const found = combatants(
      view,
      ids.flatMap((some) => some ?? []),
    );
    return found.length ? ` ${word} ${listed(found.map(nameOf))}` : "";
  };
  switch (kind?.case) {
    case "damage":
      return `${kind.value.amount?.expression} damage${names("to", kind.value.targetIds, kind.value.halfTargetIds)}`;
    case "heal":
      return `${kind.value.amount?.expression} healing${names("for", kind.value.targetIds)}`;
    case "useAction":
      return `${kind.value.name || kind.value.madeUp?.name || "an action"}${names("on", kind.value.targetIds)}`;
    case "applyEffect":
      return `${kind.value.name || "an effect"}${names("on", kind.value.bearerIds)}`;
    case "declare":
      return `a declaration${names("for", kind.value.combatantIds)}`;
    case "rollDue":
    case "rollDice":
      return "a roll";
    case "choose":
      return "a choice";
    default:
      return kind?.case?.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`) ?? "";
  }
}

/** What has not reached the server yet, so that nobody enters it again. */
export function Waiting({ view, outbox: { unsent, obstacle, stop } }: { view: View; outbox: Outbox }) {
  const [oldest] = unsent;
  const [late, setLate] = useState<Unsent>();
  useEffect(() => {
    const timer = setTimeout(() => setLate(oldest), UNNOTICED_MS);
    return () => clearTimeout(timer);
  }, [oldest]);
  if (!oldest || (late !== oldest && !obstacle)) return null;
  const words = unsent.map(({ commands }) =>
    [...new Set(commands.map((one) => about(view, one)))].join(", "),
  );
  return (
    <div class="unsent caution" role="status" aria-label="Waiting to be sent">
      <p>
        <b>Waiting to be sent:</b> {words.join("; ")}. <small>{obstacle && inWords(obstacle)}</small>
      </p>
      <button type="button" onClick={stop}>
        Stop trying
      </button>
    </div>
  );
}
