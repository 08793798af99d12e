import { useCallback } from "preact/hooks";

import type { Values } from "../controls/SystemForm.js";
import { useAnswer } from "../live/answer.js";
import { oddsOf, settle } from "../play/odds.js";
import { useTable } from "../play/table.js";
import { orderInShort } from "../round/chances.js";

interface Props {
  combatantId: string;
  /** The saved action that the declaration adds to. */
  action?: string;
  declaration: Values;
}

/** The odds of a declaration while it is typed. One that is not complete yet has none. */
export function DeclarationOdds({ combatantId, action, declaration }: Props) {
  const { client, view, odds } = useTable();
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
          action,
          declaration: JSON.parse(typed) as Values,
        };
        return (await client.call("getOdds", request, { signal })).combatants[0]?.actions[0];
      },
      [client, encounterId, combatantId, action, typed],
    ),
  );
  const known = action && typed === "{}" ? oddsOf(odds, combatantId, action) : !error && value;
  return <p class="typed-odds">{known && orderInShort(view, known)}</p>;
}
