import { type Client, Phase, type RequestOf, type SimulateResponse } from "@turnlog/client";
import { useEffect, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Chip } from "../controls/chips.js";
import { Dialog, Form } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { NumberInput } from "../controls/fields.js";
import { saveFile } from "../controls/save.js";
import { useGames } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { counted } from "../round/reading.js";
import { SimulationResults } from "./SimulationResults.js";

const USUAL_FIGHTS = 1000;

interface Simulating {
  /** The first message, which has the difficulty and the remarks. */
  opening?: SimulateResponse;
  latest?: SimulateResponse;
  error?: Error;
}

/** Runs each new request, and stops it when it is replaced, taken away, or its dialog closes. */
function useSimulation(client: Client, request?: RequestOf<"simulate">): Simulating {
  const [simulating, setSimulating] = useState<Simulating & { request?: RequestOf<"simulate"> }>({});
  useEffect(() => {
    if (!request) return;
    const stopping = new AbortController();
    let opening: SimulateResponse | undefined;
    (async () => {
      for await (const latest of client.simulate(request, stopping)) {
        opening ??= latest;
        setSimulating({ request, opening, latest });
      }
    })().catch((error: Error) => setSimulating({ request, opening, error }));
    return () => stopping.abort();
  }, [client, request]);
  return simulating.request === request ? simulating : {};
}

function Progress({ latest, onCancel }: { latest?: SimulateResponse; onCancel: () => void }) {
  return (
    <div class="row">
      <label class="progress">
        {latest ? `${latest.done.toLocaleString("en")} of ${counted(latest.total, "fight")}` : "Starting…"}
        <progress max={latest?.total} value={latest?.done ?? 0} />
      </label>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </div>
  );
}

/** Plays the fight many times from where it stands. It begins as it opens, and changes nothing. */
export function SimulateDialog() {
  const { client, view, close } = useTable();
  const { encounterId, systemId, options } = view;
  const others = useGames(client).value?.systems.filter(({ id }) => id !== systemId) ?? [];
  const [comparedIds, setComparedIds] = useState<string[]>([]);
  const [request, setRequest] = useState<RequestOf<"simulate"> | undefined>({ encounterId });
  const { opening, latest, error } = useSimulation(client, request);
  const results = latest?.results ?? [];
  const running = request && !results.length && !error;

  const start = (entries: Entries) => {
    const compared = comparedIds.map((id) => ({ systemId: id }));
    const variants = compared.length ? [{ systemId, options }, ...compared] : [];
    setRequest({ encounterId, variants, fights: entries.number("fights"), seed: entries.number("seed") });
  };
  const toggle = (id: string) =>
    setComparedIds(comparedIds.includes(id) ? comparedIds.filter((one) => one !== id) : [...comparedIds, id]);
  // It names the hidden, and tells of every foe's strength.
  const save = () =>
    saveFile("simulation-with-secrets.html", new Blob([latest?.page ?? ""], { type: "text/html" }));
  const summary = (fights: number) => {
    const compared = results.length > 1;
    const from = compared ? ", started anew by those who stand" : ", from this moment";
    const played = `${counted(fights, "fight")}${compared ? " each" : ""}`;
    return `${played}${view.phase === Phase.SETUP ? "" : from}. In brackets are 95% intervals.`;
  };
  return (
    <Dialog title="Simulate" wide onClose={close}>
      <Form
        action="Simulate again"
        onSubmit={start}
        buttons={
          latest?.page && (
            <button type="button" onClick={save}>
              Save as a page, with secrets
            </button>
          )
        }
      >
        <details>
          <summary>Compare with other systems, or change the number of fights</summary>
          <div class="chips" role="group" aria-label="Compare with">
            {others.map(({ id, name }) => (
              <Chip key={id} on={comparedIds.includes(id)} onClick={() => toggle(id)}>
                {name}
              </Chip>
            ))}
          </div>
          <div class="fields">
            <NumberInput
              label="Fights"
              name="fights"
              min={1}
              initial={USUAL_FIGHTS}
              help="For each system."
            />
            <NumberInput label="Seed" name="seed" initial={0} help="The same seed gives the same results." />
          </div>
        </details>
        {running && <Progress latest={latest} onCancel={() => setRequest(undefined)} />}
        <p role="status">{request ? results[0] && summary(results[0].fights) : "Cancelled."}</p>
        <Problem error={error} />
        {opening?.difficulty && (
          <p>
            {opening.difficulty.rating && <b>By the book it is {opening.difficulty.rating}: </b>}
            {opening.difficulty.working}
          </p>
        )}
        {results.length > 0 && <SimulationResults results={results} />}
        {Boolean(opening?.remarks.length) && <p class="caution">{opening?.remarks.join("\n")}</p>}
        <small>
          Plain tactics choose among saved actions. There is no map, so everyone can reach everyone. Nobody
          flees, hides or reacts.
        </small>
      </Form>
    </Dialog>
  );
}
