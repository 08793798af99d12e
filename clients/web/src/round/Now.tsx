import { Phase, type View } from "@turnlog/client";

import {
  actorsOf,
  combatants,
  headline,
  isAwaited,
  isYourTurn,
  listed,
  nameOf,
  stage,
  upcoming,
} from "./reading.js";
import { Token } from "./Token.js";

/** Whose turn it is and who is next. Screen readers announce each change. */
export function Now({ view }: { view: View }) {
  const slot = view.slots.find(({ id }) => id === view.activeSlotId);
  const [next] = upcoming(view).map((later) => actorsOf(view, later));
  const yours = isYourTurn(view);
  const wanted = isAwaited(view);
  const running = view.phase === Phase.INITIATIVE || view.phase === Phase.TURNS;
  return (
    <div class={`now ${yours || wanted ? "yours" : ""}`} role="status">
      <div class="tokens">
        {combatants(view, view.activeCombatantIds.slice(0, 3)).map((who) => (
          <Token key={who.id} view={view} who={who} />
        ))}
      </div>
      <div class="now-text">
        {running && <p class="eyebrow">{[stage(view), slot?.label].filter(Boolean).join(" · ")}</p>}
        <p class="headline">{yours ? "Your turn" : wanted ? "The table waits for you" : headline(view)}</p>
        {next && (
          <p class="next">
            {next.some((who) => who.yours) ? <b>You are next</b> : "Next"}: {listed(next.map(nameOf))}
          </p>
        )}
        {view.notices.map(({ text }) => (
          <p key={text} class="notice">
            {text}
          </p>
        ))}
      </div>
    </div>
  );
}
