import { command, create, type Entry, EntrySchema, type Sheet, SheetSchema } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Dialog, Form } from "../controls/Dialog.js";
import { Check, Input } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { SheetFields } from "../sheet/SheetFields.js";
import { Bestiary } from "./Bestiary.js";
import { RosterDialog } from "./RosterDialog.js";

// The " x6" of "Goblin x6", also while it is being typed.
const COUNT = /(\s+[x×]\s*\d*|\s*\([x×]\s*\d*\)?)\s*$/i;

function Adding({ onAdded }: { onAdded: (name: string) => void }) {
  const { send, open, close } = useTable();
  const [creature, setCreature] = useState<Entry>();
  const [typed, setTyped] = useState<Partial<Sheet>>({});
  const sheet = { ...(creature?.sheet ?? create(SheetSchema)), ...typed };
  const change = (changed: Partial<Sheet>) => setTyped({ ...typed, ...changed });
  const query = sheet.name.replace(COUNT, "").trim();
  const start = (from?: Entry) => {
    setCreature(from);
    setTyped(from ? { ...typed, name: `${from.sheet?.name}${COUNT.exec(sheet.name)?.[0] ?? ""}` } : {});
  };
  return (
    <Form
      action="Add"
      onSubmit={async (entries) => {
        const entry = {
          ...(creature ?? create(EntrySchema)),
          sheet,
          count: 0,
          rollHp: entries.flag("rollHp"),
        };
        await send(command("addCombatants", { entries: [entry] }));
        onAdded(sheet.name);
      }}
      buttons={
        <>
          <button type="button" onClick={close}>
            Done
          </button>
          <button type="button" class="quiet" onClick={() => open(<RosterDialog />)}>
            Paste, or a file…
          </button>
        </>
      }
    >
      <div class="stack" key={creature?.sheet?.name}>
        <Input
          label="Name"
          help="A few letters find a creature in the bestiary. “Goblin x6” adds six."
          initial={sheet.name}
          required
          autofocus
          onText={(name) => change({ name })}
        />
        {creature ? (
          <p class="row">
            <span class="done">
              The bestiary's {creature.sheet?.name}, CR {creature.sheet?.challengeRating}.
            </span>
            <button type="button" class="quiet" onClick={() => start(undefined)}>
              Start afresh
            </button>
          </p>
        ) : (
          query.length > 1 && <Bestiary query={query} onPick={start} />
        )}
        {creature && <Check label="Roll their hit points" name="rollHp" />}
        <SheetFields sheet={sheet} onChange={change} />
      </div>
    </Form>
  );
}

/** It stays open, so that a whole roster can be typed in one go. */
export function AddDialog() {
  const { close } = useTable();
  const [added, setAdded] = useState<string[]>([]);
  return (
    <Dialog title="Add combatants" onClose={close}>
      <p class="done" role="status">
        {added.length > 0 && `Added: ${added.join(", ")}.`}
      </p>
      <Adding key={added.length} onAdded={(name) => setAdded([...added, name])} />
    </Dialog>
  );
}
