import type { Client, Revision } from "@turnlog/client";
import { useCallback, useMemo } from "preact/hooks";

import { type Answer, useAnswer } from "./answer.js";

/** After such a revision, the service marks earlier events anew as undone or overruled. */
function changesThePast({ events }: Revision): boolean {
  return events.some(({ event }) => ["undone", "redone", "overruled"].includes(event?.kind.case ?? ""));
}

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
        const read = async (afterRevision: number) => {
          const found: Revision[] = [];
          while (afterRevision < last) {
            const request = { encounterId: held.encounterId, afterRevision, pageSize: last - afterRevision };
            const page = await held.client.call("listEvents", request, { signal });
            found.push(...page.revisions);
            afterRevision = page.nextAfterRevision || last;
          }
          return found;
        };
        const inRange = held.revisions.filter(({ revision }) => revision > after && revision <= last);
        const kept = inRange[0]?.revision === after + 1 ? inRange : [];
        const fresh = await read(kept.at(-1)?.revision ?? after);
        const stale = kept.length > 0 && fresh.some(changesThePast);
        return (held.revisions = stale ? await read(after) : [...kept, ...fresh]);
      },
      [held, after, last],
    ),
  );
}
