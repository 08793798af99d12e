import { command, PlaceStatus, type Slot, SlotStatus, TurnStatus } from "@turnlog/client";
import { useState } from "preact/hooks";

import { OneOf, spelt } from "../controls/chips.js";
import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Select } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { combatant, combatants, listed, nameOf, standing } from "../round/reading.js";
import { choicesOf } from "./actors.js";

interface Props {
  combatantId: string;
  /** Which of their places. Without it, the active or next one, or a new one for someone who has none. */
  slotId?: string;
}

export function MoveDialog({ combatantId, slotId }: Props) {
  const { view, send, close } = useTable();
  const [how, setHow] = useState("Move");
  const who = combatant(view, combatantId);
  const idsIn = ({ places }: Slot) => places.map((place) => place.combatantId);
  const own = view.slots.filter((slot) => idsIn(slot).includes(combatantId));
  const source = own.find(({ id }) => id === slotId);
  const placing = !slotId && (!own.length || who?.status === TurnStatus.JOINS_NEXT_ROUND);
  const others = view.slots.filter((slot) => slot !== source);

  const before = (slot: Slot) => {
    const names = listed(combatants(view, idsIn(slot)).map(nameOf));
    const passed = slot.status === SlotStatus.WAITING ? "" : ", which has been reached";
    return { id: slot.id, label: `Before ${names} (${slot.label}${passed})` };
  };
  const upNext = others.find(({ places }) => places.some(({ status }) => status === PlaceStatus.WAITING));
  const partners = standing(combatants(view, [...new Set(others.flatMap(idsIn))])).filter(
    (one) => one !== who,
  );
  const move = (entries: Entries) =>
    send(
      command("moveInOrder", {
        combatantId,
        slotId,
        beforeSlotId: entries.text("before"),
        swapWithId: entries.text("partner"),
        wholeSlot: entries.flag("all"),
      }),
    );
  const verb = placing ? "Place" : how;
  return (
    <FormDialog
      title={`${verb} ${nameOf(who)}${source && own.length > 1 ? ` (${source.label})` : ""}`}
      action={verb}
      onClose={close}
      onSubmit={move}
    >
      {!placing && partners.length > 0 && (
        <OneOf label="How" choices={spelt(["Move", "Swap"])} chosen={how} onChoice={setHow} />
      )}
      {how === "Swap" ? (
        <Select key="swap" label="With" name="partner" choices={choicesOf(partners)} />
      ) : (
        <Select
          label="To"
          name="before"
          choices={[...others.map(before), { id: "", label: "The end of the round" }]}
          initial={(placing && upNext?.id) || ""}
          help="Someone who is put where the round has been already goes next."
        />
      )}
      {(source ? [source] : own).some(({ places }) => places.length > 1) && (
        <Check label="With everyone who shares the slot" name="all" />
      )}
      <small>The log records it as an override. Nobody loses a turn or gains one.</small>
    </FormDialog>
  );
}
