import { type Attempt, Outcome, Phase } from "@turnlog/client";
import { useLayoutEffect, useRef } from "preact/hooks";

import { OverruleButton } from "../dialogs/OverruleDialog.js";
import { latestResults, outcomeWord, type Result } from "../round/outcomes.js";
import { combatant, conditionOf, isGameMaster, nameOf } from "../round/reading.js";
import { useTable } from "./table.js";
import { Faces } from "./Toast.js";

const HARMFUL = [Outcome.HIT, Outcome.CRITICAL_HIT, Outcome.FAILURE, Outcome.CRITICAL_FAILURE];

function Judged({ result, attempt }: { result: Result; attempt: Attempt }) {
  const { view } = useTable();
  const { sequence, name, rolled, damage, vitals } = result;
  const roll = rolled?.roll;
  const [actor, target] = [attempt.actorId, attempt.targetId].map((id) => nameOf(combatant(view, id)));
  const figures =
    roll && [roll.total, attempt.against].filter((part) => part !== undefined).join(" against ");
  const tried = (attempt.check || (attempt.save && `${attempt.save} save`)).replaceAll("_", " ");
  const what = [name, tried, figures, ...(rolled?.modifiers ?? []), ...attempt.modifiers];
  const amount = damage && (damage.taken ?? (damage.amount || undefined));
  return (
    <li>
      <b class={HARMFUL.includes(attempt.outcome) ? "outcome harmful" : "outcome"}>
        {outcomeWord(attempt.outcome)}
      </b>
      <span class="about">
        <span class="name">{attempt.save ? target : `${actor} → ${target}`}</span>{" "}
        <small>{what.filter(Boolean).join(" · ")}</small>
      </span>
      {attempt.called && <span class="tag">called, not rolled</span>}
      {roll && <Faces roll={roll} />}
      {damage && (
        <span class="harm">
          <b>{amount}</b> {damage.damageType || "damage"} <small>{conditionOf(vitals)}</small>
        </span>
      )}
      <OverruleButton sequence={sequence} attempt={attempt} />
    </li>
  );
}

/** How the latest action came out, whoever took it. */
export function Results() {
  const { view, revisions } = useTable();
  // The game master needs the room to declare. A player may not have seen the round's last blow yet.
  const firstRound = isGameMaster(view) && view.phase === Phase.INITIATIVE ? view.round : 0;
  const results = view.phase === Phase.ENDED ? [] : latestResults(revisions, firstRound);
  // When there are more than fit, the latest must not be the one that is out of sight.
  const section = useRef<HTMLElement>(null);
  const latest = results.at(-1)?.sequence;
  useLayoutEffect(() => {
    section.current?.scrollTo({ top: section.current.scrollHeight });
  }, [latest]);
  return (
    <section
      ref={section}
      class="results"
      aria-label="Result"
      aria-live="polite"
      tabIndex={results.length ? 0 : undefined}
    >
      {results.length > 0 && (
        <ul>
          {results.map((result) =>
            result.attempt ? (
              <Judged key={result.sequence} result={result} attempt={result.attempt} />
            ) : (
              <li key={result.sequence}>{result.text}</li>
            ),
          )}
        </ul>
      )}
    </section>
  );
}
