import { Phase, type View } from "@turnlog/client";

import { Clock } from "./Clock.js";
import { callToViewer, combatants, headline, inShort, stage } from "./reading.js";
import { waitingFor } from "./statuses.js";
import { Token } from "./Token.js";

/** Whose turn it is, who is next and who is waited for. Screen readers announce each change. */
export function Now({ view, past = false }: { view: View; past?: boolean }) {
  const slot = view.slots.find(({ id }) => id === view.activeSlotId);
  const next = combatants(view, view.nextCombatantIds);
  const call = past ? "" : callToViewer(view);
  const waiting = call ? "" : waitingFor(view);
  const running = view.phase === Phase.INITIATIVE || view.phase === Phase.TURNS;
  return (
    <div class={`now ${call ? "yours" : ""}`}>
      <div class="tokens">
        {combatants(view, view.activeCombatantIds.slice(0, 3)).map((who) => (
          <Token key={who.id} view={view} who={who} />
        ))}
      </div>
      <div class="now-text" role="status">
        {running && <p class="eyebrow">{[stage(view), slot?.label].filter(Boolean).join(" · ")}</p>}
        <p class="headline">{call || headline(view)}</p>
        {waiting && <p class="waiting-for">{waiting}…</p>}
        {next.length > 0 && (
          <p class="next">
            {next.some((who) => who.yours) ? <b>You are next</b> : "Next"}
            {view.nextRound && ", in the next round"}: {inShort(next, 4)}
          </p>
        )}
        {view.notices.map(({ text }) => (
          <p key={text} class="notice">
            {text}
          </p>
        ))}
      </div>
      {!past && <Clock view={view} />}
    </div>
  );
}
