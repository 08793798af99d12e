import { command, create, type Sheet, SheetSchema } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Dialog, Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { SheetFields } from "../sheet/SheetFields.js";
import { RosterDialog } from "./RosterDialog.js";

function Adding({ onAdded }: { onAdded: (name: string) => void }) {
  const { send, open, close } = useTable();
  const [sheet, setSheet] = useState(create(SheetSchema));
  const change = (changed: Partial<Sheet>) => setSheet({ ...sheet, ...changed });
  return (
    <Form
      action="Add"
      onSubmit={async () => {
        await send(command("addCombatants", { entries: [{ sheet }] }));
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
      <Input
        label="Name"
        help="“Goblin x6” adds six."
        required
        autofocus
        onText={(name) => change({ name })}
      />
      <SheetFields sheet={sheet} onChange={change} />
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
