import { command } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import { type Entries, faces } from "../controls/entries.js";
import { Check, Input } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { mayEnterFaces, SourceSelect } from "./actors.js";

const SIDES = [4, 6, 8, 10, 12, 20, 100];

/** A tap on d6 makes "" into "1d6", "1d6" into "2d6", and "d20" into "d20+1d6". */
function withDie(expression: string, sides: number): string {
  const last = new RegExp(`(^|\\+)\\s*(\\d*)d${sides}$`);
  if (!last.test(expression)) return `${expression}${expression && "+"}1d${sides}`;
  return expression.replace(
    last,
    (_, sign: string, count: string) => `${sign}${Number(count || 1) + 1}d${sides}`,
  );
}

export function DiceDialog() {
  const { view, send, close } = useTable();
  const [expression, setExpression] = useState("");
  const [taps, setTaps] = useState(0);
  const submit = (entries: Entries) => {
    const dice = { expression, faces: faces(entries.text("faces")), secret: entries.flag("secret") };
    return send(
      command("rollDice", { dice, purpose: entries.text("purpose"), combatantId: entries.text("source") }),
    );
  };
  return (
    <FormDialog title="Roll dice" action="Roll" onClose={close} onSubmit={submit}>
      <div class="dice-tray">
        {SIDES.map((sides) => (
          <button
            key={sides}
            type="button"
            onClick={() => {
              setExpression(withDie(expression.trim(), sides));
              setTaps(taps + 1);
            }}
          >
            d{sides}
          </button>
        ))}
      </div>
      <Input
        key={taps}
        label="Dice"
        initial={expression}
        onText={setExpression}
        placeholder="2d20kh1+5"
        required
        autofocus={!taps && matchMedia("(pointer: fine)").matches}
      />
      <div class="fields">
        <Input label="What for" name="purpose" placeholder="Perception" />
        <SourceSelect view={view} label="Who rolls" assume={false} />
      </div>
      {mayEnterFaces(view) && (
        <Input label="Faces" name="faces" help="Only if you rolled real dice: one number for each die." />
      )}
      <Check label="Secret" name="secret" help="Only you and the game master see it." />
    </FormDialog>
  );
}
