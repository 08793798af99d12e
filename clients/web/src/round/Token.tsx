import type { CombatantView, View } from "@turnlog/client";

import { nameOf, stanceOf } from "./reading.js";

/** "Goblin 12" is G12, and "Mira Thorn" is MT. */
function initials(name: string): string {
  const [first = "?", ...rest] = name.match(/\p{N}{1,3}|\p{L}[\p{L}\p{M}']*/gu) ?? [];
  const last = rest.at(-1) ?? "";
  return `${[...first][0]}${/^\p{N}/u.test(last) ? last : ([...last][0] ?? "")}`.toUpperCase();
}

/** A combatant's counter, in the colour of their side. */
export function Token({ view, who }: { view: View; who?: CombatantView }) {
  const letters = initials(nameOf(who));
  return (
    <span class={`token ${stanceOf(view, who?.sheet?.side)}`} data-letters={letters} aria-hidden="true" />
  );
}
