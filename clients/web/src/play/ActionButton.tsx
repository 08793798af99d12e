import { Phase } from "@turnlog/client";

import { briefly, effectLines, orderLines } from "../round/chances.js";
import { oddsOf } from "./odds.js";
import { useTable } from "./table.js";

interface Props {
  name: string;
  /** Whose odds to show. Without it, the button has none. */
  combatantId?: string;
  style: string;
  keyShortcut?: string;
  /** There is room to spell the odds out. */
  roomy?: boolean;
  onClick: () => void;
}

/** A saved action with its odds. They arrive later, so the button's size must not depend on them. */
export function ActionButton({ name, combatantId, style, keyShortcut, roomy, onClick }: Props) {
  const { view, odds: known } = useTable();
  const all = combatantId ? known : undefined;
  const odds = oddsOf(all, combatantId, name);
  const declaring = view.phase !== Phase.TURNS;
  const order = odds && declaring ? orderLines(view, odds) : [];
  const effects = odds ? effectLines(view, odds) : [];
  const likely = declaring && odds?.likely;
  const shown = roomy
    ? [likely, order[0], effects[0]]
    : [odds && combatantId && briefly(view, combatantId, odds, declaring)];
  return (
    <button
      type="button"
      class={`${style} ${all ? "with-odds" : ""} ${all && roomy ? "roomy" : ""}`}
      title={[likely && `likely at ${likely}`, ...order, ...effects].filter(Boolean).join("\n") || undefined}
      aria-keyshortcuts={keyShortcut}
      onClick={onClick}
    >
      <span>{name}</span>
      {all &&
        shown.map((line, index) => (
          <small key={index} aria-hidden="true">
            {line}
          </small>
        ))}
    </button>
  );
}
