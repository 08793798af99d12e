import { command } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Chip } from "../controls/chips.js";
import { FormDialog } from "../controls/Dialog.js";
import { commaList, type Entries } from "../controls/entries.js";
import { Check, Input } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useTable } from "../play/table.js";
import { combatants } from "../round/reading.js";
import { SourceSelect } from "./actors.js";

const MODES = { Damage: "Deal damage", Heal: "Heal", Temporary: "Grant temporary hit points" };
type Mode = keyof typeof MODES;

export function DamageDialog({ targetId, heal }: { targetId?: string; heal?: boolean }) {
  const { view, ruleset, send, close } = useTable();
  const [mode, setMode] = useState<Mode>(heal ? "Heal" : "Damage");
  const [picked, setPicked] = useState(targetId ? [targetId] : []);
  const [halved, setHalved] = useState<string[]>([]);

  const submit = (entries: Entries) => {
    const amount = { expression: entries.text("amount") };
    if (/^[-−–]/.test(amount.expression)) {
      throw new Error(
        `The amount cannot be negative. Choose ${mode === "Damage" ? "Heal" : "Damage"} for the opposite.`,
      );
    }
    const sourceId = entries.text("source");
    if (mode !== "Damage") {
      return send(command("heal", { targetIds: picked, amount, sourceId, temporary: mode === "Temporary" }));
    }
    const targetIds = picked.filter((id) => !halved.includes(id));
    const halfTargetIds = picked.filter((id) => halved.includes(id));
    return send(
      command("damage", {
        ...{ targetIds, halfTargetIds, amount, sourceId },
        damageType: entries.text("type"),
        tags: commaList(entries.text("tags")),
        critical: entries.flag("critical"),
        ignoreDefences: entries.flag("final"),
      }),
    );
  };
  return (
    <FormDialog
      title="Hit points"
      action={MODES[mode]}
      objection={picked.length ? undefined : "Pick at least one target."}
      onClose={close}
      onSubmit={submit}
    >
      <div class="chips">
        {(Object.keys(MODES) as Mode[]).map((each) => (
          <Chip key={each} on={each === mode} onClick={() => setMode(each)}>
            {each}
          </Chip>
        ))}
      </div>
      <Input label="Amount" name="amount" placeholder="7, or 2d6+3" required autofocus />
      <Picker label="Targets" among={view.combatants} picked={picked} onPick={setPicked} />
      {mode === "Damage" && picked.length > 0 && (
        <details>
          <summary>Saved for half</summary>
          <Picker
            label="Who takes half"
            among={combatants(view, picked)}
            picked={halved}
            onPick={setHalved}
          />
        </details>
      )}
      <div class="fields">
        {mode === "Damage" && <Input label="Damage type" name="type" suggestions={ruleset?.damageTypes} />}
        <SourceSelect view={view} label="From" />
      </div>
      {mode === "Damage" && (
        <details>
          <summary>More: tags, a critical hit, defences</summary>
          <div class="stack">
            <Input
              label="Tags"
              name="tags"
              help="What defences ask about, such as magical."
              suggestions={ruleset?.tags}
            />
            <Check
              label="From a critical hit"
              name="critical"
              help="It counts against the dying. Nothing is doubled."
            />
            <Check label="Defences are counted in already" name="final" />
          </div>
        </details>
      )}
    </FormDialog>
  );
}
