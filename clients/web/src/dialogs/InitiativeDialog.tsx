import { type CombatantView, command } from "@turnlog/client";
import { useState } from "preact/hooks";

import { OneOf, spelt } from "../controls/chips.js";
import { FormDialog } from "../controls/Dialog.js";
import { type Entries, faces } from "../controls/entries.js";
import { Input, NumberInput } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { nameOf } from "../round/reading.js";

const [TOTAL, FACES, BONUS] = ["A total", "The dice", "A bonus"];

/** Takes a total that was called out, the faces that the dice really showed, or a bonus. */
export function InitiativeDialog({ who }: { who: CombatantView }) {
  const { view, send, close } = useTable();
  const [given, setGiven] = useState(TOTAL);
  const place = view.slots.flatMap(({ places }) => places).find(({ combatantId }) => combatantId === who.id);
  const set = (entries: Entries) =>
    send(
      command("setInitiative", {
        combatantId: who.id,
        total: entries.number("total"),
        faces: faces(entries.text("faces")),
        bonus: given === BONUS ? { expression: entries.text("bonus") } : undefined,
      }),
    );
  const typed = { key: given, required: true, autofocus: true };
  return (
    <FormDialog title={`The initiative of ${nameOf(who)}`} action="Set" onClose={close} onSubmit={set}>
      {place?.reason && <p>Now: {place.reason}.</p>}
      <OneOf label="Give" choices={spelt([TOTAL, FACES, BONUS])} chosen={given} onChoice={setGiven} />
      {given === TOTAL && (
        <NumberInput
          {...typed}
          label="Total"
          name="total"
          min={-1000}
          help="As it was called out, with all modifiers. For a die that a whole side shares, give its face."
        />
      )}
      {given === FACES && (
        <Input {...typed} label="Faces" name="faces" help="What each die showed, without modifiers." />
      )}
      {given === BONUS && (
        <Input
          {...typed}
          label="Bonus"
          name="bonus"
          placeholder="1d4, or -2"
          help="It is added to the total."
        />
      )}
      <small>The log records it as an override. It also holds for those who share the roll.</small>
    </FormDialog>
  );
}
