import type { Client, Revision } from "@turnlog/client";
import { useCallback, useMemo } from "preact/hooks";

import { type Answer, useAnswer } from "./answer.js";

/** The revisions after `after`, up to `last`. Only those not yet held are fetched, and by no second stream. */
export function useRevisions(
  client: Client,
  encounterId: string,
  after: number,
  last: number,
): Answer<Revision[]> {
  const held = useMemo(() => ({ client, encounterId, revisions: [] as Revision[] }), [client, encounterId]);
  return useAnswer(
    useCallback(
      async (signal) => {
        const kept = held.revisions.filter(({ revision }) => revision > after && revision <= last);
        const revisions = kept[0]?.revision === after + 1 ? kept : [];
        let afterRevision = revisions.at(-1)?.revision ?? after;
        while (afterRevision < last) {
          const request = { encounterId: held.encounterId, afterRevision, pageSize: last - afterRevision };
          const page = await held.client.call("listEvents", request, { signal });
          revisions.push(...page.revisions);
          afterRevision = page.nextAfterRevision || last;
        }
        return (held.revisions = revisions);
      },
      [held, after, last],
    ),
  );
}
