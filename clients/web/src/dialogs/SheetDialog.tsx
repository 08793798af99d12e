import { type CombatantView, command, create, type Sheet, SheetSchema, type Vitals } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, NumberInput } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { isGameMaster, nameOf } from "../round/reading.js";
import { sheetCommands } from "../sheet/saving.js";
import { SheetFields } from "../sheet/SheetFields.js";

function corrections(vitals: Vitals | undefined, entries: Entries) {
  const ifNew = <T,>(value: T, was: T) => (value === was ? undefined : value);
  const marks = (vitals?.marks ?? []).flatMap(({ name, value: was }) => {
    const value = entries.number(`mark ${name}`) ?? 0;
    return value === was ? [] : { name, value };
  });
  const corrected = {
    hp: ifNew(entries.number("hp"), vitals?.hp),
    tempHp: ifNew(entries.number("tempHp") ?? 0, vitals?.tempHp),
    defeated: ifNew(entries.flag("defeated"), vitals?.defeated),
    dead: ifNew(entries.flag("dead"), vitals?.dead),
    marks: marks.length ? marks : undefined,
  };
  return Object.values(corrected).some((value) => value !== undefined) ? corrected : undefined;
}

/** Sends only what was changed here, so that what others do meanwhile is not written over. */
export function SheetDialog({ who }: { who: CombatantView }) {
  const { view, send, close } = useTable();
  const { id: combatantId, vitals } = who;
  const [changed, setChanged] = useState<Partial<Sheet>>({});
  const opened = who.sheet ?? create(SheetSchema);
  const sheet = { ...opened, ...changed };
  const change = (more: Partial<Sheet>) => setChanged({ ...changed, ...more });

  const save = async (entries: Entries) => {
    const latest = view.combatants.find(({ id }) => id === combatantId)?.sheet ?? opened;
    const corrected = isGameMaster(view) && corrections(vitals, entries);
    const commands = [
      ...sheetCommands(combatantId, opened, sheet, latest),
      ...(corrected ? [command("setVitals", { combatantId, ...corrected })] : []),
    ];
    if (commands.length) await send(...commands);
  };
  return (
    <FormDialog title={`The sheet of ${nameOf(who)}`} action="Save" onClose={close} onSubmit={save}>
      <Input label="Name" required initial={sheet.name} onText={(name) => change({ name })} />
      {isGameMaster(view) && (
        <div class="fields compact">
          <NumberInput label="Hit points now" name="hp" initial={vitals?.hp} />
          <NumberInput label="Temporary" name="tempHp" initial={vitals?.tempHp || ""} />
          {vitals?.marks.map(({ name, value }) => (
            <NumberInput key={name} label={name} name={`mark ${name}`} initial={value} />
          ))}
          <Check label="Defeated" name="defeated" initial={vitals?.defeated} />
          {(who.sheet?.playerCharacter || vitals?.dead) && (
            <Check label="Dead" name="dead" initial={vitals?.dead} />
          )}
        </div>
      )}
      <SheetFields sheet={sheet} who={who} onChange={change} />
    </FormDialog>
  );
}
