import { command, SlotStatus } from "@turnlog/client";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Select } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { actorsOf, combatant, listed, nameOf } from "../round/reading.js";

export function MoveDialog({ combatantId }: { combatantId: string }) {
  const { view, send, close } = useTable();
  const choices = view.slots
    .filter(({ status }) => status === SlotStatus.WAITING)
    .map((slot) => ({
      id: slot.id,
      label: `Before ${listed(actorsOf(view, slot).map(nameOf))} (${slot.label})`,
    }));
  const move = (entries: Entries) =>
    send(
      command("moveInOrder", {
        combatantId,
        beforeSlotId: entries.text("before"),
        wholeSlot: entries.flag("all"),
      }),
    );
  return (
    <FormDialog
      title={`Move ${nameOf(combatant(view, combatantId))}`}
      action="Move"
      onClose={close}
      onSubmit={move}
    >
      <Select
        label="To"
        name="before"
        choices={choices}
        none="The end of the round"
        help="The log records it as an override."
      />
      <Check label="With everyone who shares the slot" name="all" />
    </FormDialog>
  );
}
