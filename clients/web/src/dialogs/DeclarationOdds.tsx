import { useCallback } from "preact/hooks";

import type { Values } from "../controls/SystemForm.js";
import { useAnswer } from "../live/answer.js";
import { settle } from "../play/odds.js";
import { useTable } from "../play/table.js";
import { orderLines } from "../round/chances.js";

const MOST_LINES = 3;

/** The odds of a declaration while it is typed. One that is not complete yet has none. */
export function DeclarationOdds({ combatantId, declaration }: { combatantId: string; declaration: Values }) {
  const { client, view } = useTable();
  const { encounterId } = view;
  const typed = JSON.stringify(declaration);
  const { value, error } = useAnswer(
    useCallback(
      async (signal) => {
        if (typed === "{}") return undefined;
        await settle(signal);
        const request = {
          encounterId,
          combatantIds: [combatantId],
          declaration: JSON.parse(typed) as Values,
        };
        return (await client.call("getOdds", request, { signal })).combatants[0]?.actions[0];
      },
      [client, encounterId, combatantId, typed],
    ),
  );
  const lines = value && !error ? [value.likely, ...orderLines(view, value).slice(0, MOST_LINES)] : [];
  return <p class="typed-odds">{lines.filter(Boolean).join(" · ")}</p>;
}
