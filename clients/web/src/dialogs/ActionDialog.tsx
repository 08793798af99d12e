import { command, Outcome, type Prompt } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Input, Select } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useTable } from "../play/table.js";
import { combatant, mayWound, nameOf } from "../round/reading.js";
import { DAMAGE_TYPES } from "./actors.js";

const OUTCOMES = [
  { id: `${Outcome.HIT}`, label: "Hit" },
  { id: `${Outcome.CRITICAL_HIT}`, label: "Critical hit" },
  { id: `${Outcome.MISS}`, label: "Miss" },
  { id: `${Outcome.SUCCESS}`, label: "Success" },
  { id: `${Outcome.FAILURE}`, label: "Failure" },
];

/** An action in the turn of `prompt`, or without one a reaction. */
export function ActionDialog({ actorId, prompt }: { actorId: string; prompt?: Prompt }) {
  const { view, system, send, close } = useTable();
  const [turn] = useState(view.turn);
  const [targetIds, setTargetIds] = useState<string[]>([]);
  const dice = (expression: string) => (expression ? { expression } : undefined);
  const submit = (entries: Entries) =>
    send(
      command("recordAction", {
        turn: prompt ? turn : 0,
        reaction: !prompt,
        actorId,
        targetIds,
        kind: entries.text("kind"),
        name: entries.text("name"),
        outcome: entries.number("outcome"),
        roll: dice(entries.text("roll")),
        damage: dice(entries.text("damage")),
        damageType: entries.text("type"),
      }),
    );
  const title = `${nameOf(combatant(view, actorId))} ${prompt ? "acts" : "reacts"}`;
  return (
    <FormDialog title={title} action="Record" onClose={close} onSubmit={submit}>
      <div class="fields">
        <Select label="Kind" name="kind" choices={prompt?.options ?? system?.actionKinds ?? []} />
        <Input label="With" name="name" placeholder="Longbow, Fireball…" autofocus />
      </div>
      <Picker label="Targets" among={view.combatants} picked={targetIds} onPick={setTargetIds} />
      <div class="fields">
        <Input label="Attack roll or check" name="roll" placeholder="d20+5" />
        <Select label="Outcome" name="outcome" choices={OUTCOMES} none="—" />
        {mayWound(view) && (
          <>
            <Input label="Damage" name="damage" placeholder="7, or 1d8+3" />
            <Input label="Damage type" name="type" suggestions={DAMAGE_TYPES} />
          </>
        )}
      </div>
    </FormDialog>
  );
}
