import { command, create, EffectPlanSchema } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Select } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useTable } from "../play/table.js";
import { EffectFields } from "../sheet/EffectFields.js";
import { choicesOf, SourceSelect } from "./actors.js";

export function EffectDialog({ bearerId }: { bearerId?: string }) {
  const { view, send, close } = useTable();
  const [bearerIds, setBearerIds] = useState(bearerId ? [bearerId] : []);
  const [plan, setPlan] = useState(create(EffectPlanSchema));
  const submit = (entries: Entries) => {
    const { name, condition, value, duration, recurring, incapacitates, secret } = plan;
    return send(
      command("applyEffect", {
        ...{ name, condition, value, recurring, incapacitates, secret, bearerIds },
        duration: { rounds: duration?.rounds, until: duration?.until, combatantId: entries.text("whose") },
        sourceId: entries.text("source"),
        concentration: entries.flag("concentration"),
      }),
    );
  };
  return (
    <FormDialog
      title="Add an effect"
      action="Apply"
      onClose={close}
      objection={bearerIds.length ? undefined : "Pick at least one bearer."}
      onSubmit={submit}
    >
      <EffectFields
        plan={plan}
        onChange={(changed) => setPlan({ ...plan, ...changed })}
        whoseTurn={
          <Select label="Whose turn" name="whose" choices={choicesOf(view.combatants)} none="The bearer's" />
        }
      >
        <Picker label="Bearers" among={view.combatants} picked={bearerIds} onPick={setBearerIds} />
        <div class="fields level">
          <SourceSelect view={view} label="From" />
          <Check label="Needs concentration" name="concentration" />
        </div>
      </EffectFields>
    </FormDialog>
  );
}
