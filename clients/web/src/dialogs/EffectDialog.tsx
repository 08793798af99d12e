import { command, Until } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, NumberInput, Select } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useTable } from "../play/table.js";
import { isGameMaster } from "../round/reading.js";
import { choicesOf, SourceSelect } from "./actors.js";

const ROUNDS = "rounds";
const SPANS = [
  { id: ROUNDS, label: "For some rounds" },
  { id: `${Until.START_OF_TURN}`, label: "Until a turn starts" },
  { id: `${Until.END_OF_TURN}`, label: "Until a turn ends" },
  { id: `${Until.END_OF_NEXT_TURN}`, label: "Until the end of the next turn" },
];

export function EffectDialog({ bearerId }: { bearerId?: string }) {
  const { view, send, close } = useTable();
  const [bearerIds, setBearerIds] = useState(bearerId ? [bearerId] : []);
  const [span, setSpan] = useState("");
  const submit = (entries: Entries) => {
    if (!bearerIds.length) throw new Error("Pick at least one bearer.");
    const duration =
      span === ROUNDS
        ? { rounds: entries.number("rounds") }
        : { until: Number(span), combatantId: entries.text("whose") };
    return send(
      command("applyEffect", {
        name: entries.text("name"),
        bearerIds,
        sourceId: entries.text("source"),
        duration,
        concentration: entries.flag("concentration"),
        incapacitates: entries.flag("incapacitates"),
        secret: entries.flag("secret"),
      }),
    );
  };
  return (
    <FormDialog title="Add an effect" action="Apply" onClose={close} onSubmit={submit}>
      <Input label="Effect" name="name" placeholder="Poisoned, Bless…" required autofocus />
      <Picker label="Bearers" among={view.combatants} picked={bearerIds} onPick={setBearerIds} />
      <div class="fields">
        <Select label="Lasts" choices={SPANS} none="Until removed" onChoice={setSpan} />
        {span === ROUNDS && <NumberInput label="Rounds" name="rounds" min={1} initial={1} required />}
        {span && span !== ROUNDS && (
          <Select label="Whose turn" name="whose" choices={choicesOf(view.combatants)} none="The bearer's" />
        )}
        <SourceSelect view={view} label="From" />
      </div>
      <div class="fields">
        <Check label="Needs concentration" name="concentration" />
        <Check label="The bearer cannot act" name="incapacitates" />
        {isGameMaster(view) && <Check label="Secret from players" name="secret" />}
      </div>
    </FormDialog>
  );
}
