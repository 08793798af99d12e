import type { Client, View } from "@turnlog/client";
import { useCallback, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, Select } from "../controls/fields.js";
import { useAnswer, useGames } from "../live/answer.js";
import { useRevisions } from "../live/history.js";
import { Transcript } from "../round/Transcript.js";
import { openEncounter } from "./address.js";
import { Scene } from "./Display.js";
import { Downloads } from "./Downloads.js";

// The transcript holds the stretch around the slider, so that a long fight costs no more than a short one.
const STRETCH = 150;
const SETTLE_MS = 40;

function ForkDialog({ client, view, onClose }: { client: Client; view: View; onClose: () => void }) {
  const [survivors, setSurvivors] = useState(false);
  const systems = useGames(client).value?.systems ?? [];
  const fork = async (entries: Entries, requestId: string) => {
    const { encounterId, revision } = view;
    const request = {
      requestId,
      encounterId,
      revision,
      survivors,
      name: entries.text("name"),
      systemId: entries.text("system"),
    };
    const { view: made } = await client.call("forkEncounter", request);
    if (made) openEncounter(made.encounterId);
  };
  return (
    <FormDialog title={`Fork from revision ${view.revision}`} action="Fork" onClose={onClose} onSubmit={fork}>
      <p>A new fight goes on from this moment, with new dice and new invitations. This one stays as it is.</p>
      <Input label="Name" name="name" initial={view.name} autofocus />
      <Check
        label="Take only the survivors"
        help="They keep their hit points, in a fight that has not started."
        onFlag={setSurvivors}
      />
      {survivors && (
        <Select
          label="Initiative system"
          name="system"
          none="The same"
          choices={systems.map(({ id, name }) => ({ id, label: name }))}
        />
      )}
    </FormDialog>
  );
}

/** Any moment of a fight, past or running. At the slider's end it follows the fight. */
export function Replay({ client, latest, owner }: { client: Client; latest: View; owner: boolean }) {
  const { encounterId, revision: last } = latest;
  const [chosen, setChosen] = useState<number>();
  const [forking, setForking] = useState<View>();
  const at = Math.min(chosen ?? last, last);
  const seek = (revision: number) => setChosen(revision < last ? Math.max(1, revision) : undefined);

  const { value: past, error } = useAnswer(
    useCallback(
      async (signal) => {
        if (chosen === undefined) return undefined;
        // A dragged slider passes many revisions that nobody wants to see.
        await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
        return (
          await client.call(
            "getEncounter",
            { encounterId, at: { case: "revision", value: chosen } },
            { signal },
          )
        ).view;
      },
      [client, encounterId, chosen],
    ),
  );
  const view = (chosen !== undefined && past) || latest;
  const middle = Math.floor(view.revision / STRETCH) * STRETCH;
  const { value: revisions = [] } = useRevisions(
    client,
    encounterId,
    Math.max(0, middle - STRETCH),
    Math.min(last, middle + 2 * STRETCH),
  );

  return (
    <div class="frame">
      <div class="replay" data-revision={view.revision}>
        <div class="card slider">
          <div class="seek">
            <button type="button" aria-label="One step back" onClick={() => seek(at - 1)}>
              ‹
            </button>
            <input
              type="range"
              aria-label="Revision"
              min={1}
              max={last}
              value={at}
              onInput={({ currentTarget }) => seek(Number(currentTarget.value))}
            />
            <button type="button" aria-label="One step on" onClick={() => seek(at + 1)}>
              ›
            </button>
          </div>
          <span class="position">
            {at}/{last}
          </span>
          {owner && (
            <button type="button" disabled={view.revision !== at} onClick={() => setForking(view)}>
              Fork from here
            </button>
          )}
          <Downloads client={client} encounterId={encounterId} />
          <Problem error={error} />
        </div>
        <Scene view={view} past />
        <section class="pane log shown" aria-label="Transcript">
          <h2>Transcript</h2>
          <Transcript revisions={revisions} replay={{ at: view.revision, onSeek: seek }} />
        </section>
      </div>
      {forking && <ForkDialog client={client} view={forking} onClose={() => setForking(undefined)} />}
    </div>
  );
}
