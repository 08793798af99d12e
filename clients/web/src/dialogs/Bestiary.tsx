import type { Entry } from "@turnlog/client";
import { useCallback } from "preact/hooks";

import { useAnswer } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { hitPoints } from "./RosterPreview.js";

const MOST_FOUND = 5;

/** The creatures whose names are like what is typed. */
export function Bestiary({ query, onPick }: { query: string; onPick: (entry: Entry) => void }) {
  const { client, view } = useTable();
  const { encounterId } = view;
  const { value: found } = useAnswer(
    useCallback(
      (signal) => client.call("searchBestiary", { query, encounterId, pageSize: MOST_FOUND }, { signal }),
      [client, encounterId, query],
    ),
  );
  if (!found?.entries.length) return null;
  return (
    <fieldset class="bestiary">
      <legend>In the bestiary</legend>
      {found.entries.map((entry) => (
        <button key={entry.sheet?.name} type="button" onClick={() => onPick(entry)}>
          {entry.sheet?.name}{" "}
          <small>
            CR {entry.sheet?.challengeRating} · {hitPoints(entry)} HP · AC {entry.sheet?.armorClass}
          </small>
        </button>
      ))}
      <small>{found.credit}</small>
    </fieldset>
  );
}
