import { command } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Dialog, Form } from "../controls/Dialog.js";
import type { Values } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";
import { RosterDialog } from "./RosterDialog.js";
import { SheetFields, sheetFrom } from "./SheetFields.js";

/** It stays open, so that a whole roster can be typed in one go. */
export function AddDialog() {
  const { send, open, close } = useTable();
  const [traits, setTraits] = useState<Values>({});
  const [added, setAdded] = useState<string[]>([]);
  return (
    <Dialog title="Add combatants" onClose={close}>
      <p class="done" role="status">
        {added.length > 0 && `Added: ${added.join(", ")}.`}
      </p>
      <Form
        key={added.length}
        action="Add"
        onSubmit={async (entries) => {
          const sheet = sheetFrom(entries, traits);
          await send(command("addCombatants", { entries: [{ sheet }] }));
          setTraits({});
          setAdded([...added, sheet.name]);
        }}
        buttons={
          <>
            <button type="button" onClick={close}>
              Done
            </button>
            <button type="button" class="quiet" onClick={() => open(<RosterDialog />)}>
              From a file…
            </button>
          </>
        }
      >
        <SheetFields traits={traits} onTraits={setTraits} />
      </Form>
    </Dialog>
  );
}
