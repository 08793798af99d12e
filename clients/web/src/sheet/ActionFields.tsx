import { type Action, Category, create, EffectPlanSchema } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { OneOf, spelt, Tally } from "../controls/chips.js";
import { EditList } from "../controls/EditList.js";
import { commaList } from "../controls/entries.js";
import { Check, Input, LongText, NumberInput, Select } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { rollsToHit } from "../round/actions.js";
import { mayWound } from "../round/reading.js";
import { EffectFields, SaveField } from "./EffectFields.js";

interface Props {
  action: Action;
  onChange: (changed: Partial<Action>) => void;
}

const NO_ATTACK = { attack: false, attackBonus: undefined, attackDice: "", saveDamage: "", hitEffects: [] };
const NO_SAVE = { save: "", saveDc: undefined, halfOnSave: false, saveDamage: "" };
const NO_HEALING = { healing: "", temporary: false };
// What each sort of action sets and clears, so that no field which is out of sight has a value.
const SORTS = {
  Attack: { attack: true, ...NO_SAVE, ...NO_HEALING, multiattack: [] },
  Save: { ...NO_ATTACK, ...NO_HEALING, multiattack: [] },
  Healing: { ...NO_ATTACK, ...NO_SAVE, damage: "", multiattack: [] },
  Multiattack: { ...NO_ATTACK, ...NO_SAVE, ...NO_HEALING, damage: "", effects: [] },
  Other: { ...NO_ATTACK, ...NO_SAVE, ...NO_HEALING, multiattack: [] },
} satisfies Record<string, Partial<Action>>;
type Sort = keyof typeof SORTS;

const CATEGORIES = Object.entries(Category)
  .filter(([, value]) => typeof value === "number" && value !== Category.UNSPECIFIED)
  .map(([name, value]) => ({
    id: `${value}`,
    label: name[0] + name.slice(1).toLowerCase().replace("_", " "),
  }));

export function sortOf(action: Action): Sort {
  if (action.multiattack.length) return "Multiattack";
  return rollsToHit(action) ? "Attack" : action.save ? "Save" : action.healing ? "Healing" : "Other";
}

function SaveFields({ action, onChange, required }: Props & { required?: boolean }) {
  return (
    <>
      <SaveField label="Save" save={action.save} required={required} onSave={(save) => onChange({ save })} />
      <NumberInput label="DC" initial={action.saveDc} onNumber={(saveDc) => onChange({ saveDc })} />
      <Check
        label="Half on a save"
        initial={action.halfOnSave}
        onFlag={(halfOnSave) => onChange({ halfOnSave })}
      />
    </>
  );
}

/** An action's name and its dice. With `others`, the sheet's other actions, it is one to be saved. */
export function ActionBasics(props: Props & { others?: string[]; children?: ComponentChildren }) {
  const { action, onChange, others, children } = props;
  const { view } = useTable();
  const [sort, setSort] = useState(sortOf(action));
  const sorts = (Object.keys(SORTS) as Sort[]).filter((one) => one !== "Multiattack" || others?.length);
  const change = (next: Sort) => {
    if (next !== sort) onChange(SORTS[next]);
    setSort(next);
  };
  return (
    <>
      <div class="fields">
        <Input
          label="Action"
          initial={action.name}
          placeholder="Longbow, Dash…"
          required={Boolean(others)}
          autofocus={!action.name && matchMedia("(pointer: fine)").matches}
          onText={(name) => onChange({ name })}
        />
        {children}
      </div>
      <OneOf
        label="What it does"
        choices={spelt(sorts)}
        chosen={sort}
        onChoice={(id) => change(id as Sort)}
      />
      <div class="fields compact" key={sort}>
        {sort === "Attack" && (
          <NumberInput
            label="Attack bonus"
            min={-1000}
            initial={action.attackBonus}
            onNumber={(attackBonus) => onChange({ attackBonus, attack: true })}
          />
        )}
        {sort === "Healing" ? (
          <>
            <Input
              label="Healing"
              placeholder="1d8+3"
              required
              initial={action.healing}
              onText={(healing) => onChange({ healing })}
            />
            <Check
              label="Temporary"
              initial={action.temporary}
              onFlag={(temporary) => onChange({ temporary })}
            />
          </>
        ) : sort === "Multiattack" ? (
          <Tally
            label="Uses in turn"
            choices={spelt(others ?? [])}
            chosen={action.multiattack}
            onChosen={(multiattack) => onChange({ multiattack })}
          />
        ) : (
          mayWound(view) && (
            <div class="double">
              <Input
                label="Damage"
                placeholder="1d8+3[fire]"
                initial={action.damage}
                onText={(damage) => onChange({ damage })}
              />
            </div>
          )
        )}
        {sort === "Save" && <SaveFields action={action} onChange={onChange} required />}
      </div>
    </>
  );
}

function Effects({
  label,
  plans,
  onPlans,
}: {
  label: string;
  plans: Action["effects"];
  onPlans: (plans: Action["effects"]) => void;
}) {
  return (
    <EditList
      label={label}
      one="an effect"
      items={plans}
      onItems={onPlans}
      blank={() => create(EffectPlanSchema)}
      summary={() => ""}
      fields={(plan, change) => <EffectFields plan={plan} onChange={change} />}
    />
  );
}

/** All of a saved action. `counters` are the names of those on the sheet. */
export function ActionFields({
  others,
  counters,
  ...props
}: Props & { others: string[]; counters: string[] }) {
  const { action, onChange } = props;
  const { system, ruleset } = useTable();
  const attacks = rollsToHit(action);
  const count = (label: string, key: "uses" | "recharge" | "legendaryCost", help: string, max?: number) => (
    <NumberInput
      label={label}
      help={help}
      max={max}
      initial={action[key] || ""}
      onNumber={(number = 0) => onChange({ [key]: number })}
    />
  );
  return (
    <>
      <ActionBasics {...props} others={others}>
        <Select
          label="Category"
          choices={CATEGORIES}
          none="By what it does"
          initial={action.category ? `${action.category}` : ""}
          onChoice={(id) => onChange({ category: Number(id) })}
        />
      </ActionBasics>
      {Boolean(system?.declaration?.fields.length) && (
        <div class="fields">
          <NumberInput
            label="Weapon speed"
            initial={action.speed}
            onNumber={(speed) => onChange({ speed })}
          />
          <NumberInput
            label="Casting time"
            help="In segments. A round has ten."
            initial={action.castingTime}
            onNumber={(castingTime) => onChange({ castingTime })}
          />
        </div>
      )}
      {!action.multiattack.length && (
        <Effects label="Effects" plans={action.effects} onPlans={(effects) => onChange({ effects })} />
      )}
      <details>
        <summary>More: uses, reaction, concentration, tags, text{attacks && ", a save after a hit"}</summary>
        <div class="stack">
          <div class="fields">
            {count("Uses", "uses", "Between long rests.")}
            {count("Recharge", "recharge", "On this face of a d6, or a higher one.", 6)}
            {count("Legendary cost", "legendaryCost", "Makes it a legendary action.")}
            <Input
              label="Spends the counter"
              initial={action.counter}
              suggestions={counters}
              onText={(counter) => onChange({ counter })}
            />
            <Check
              label="A reaction"
              initial={action.reaction}
              onFlag={(reaction) => onChange({ reaction })}
            />
            <Check
              label="Needs concentration"
              initial={action.concentration}
              onFlag={(concentration) => onChange({ concentration })}
            />
            <Input
              label="Tags"
              initial={action.tags.join(", ")}
              suggestions={ruleset?.tags}
              onText={(text) => onChange({ tags: commaList(text) })}
            />
          </div>
          {attacks && (
            <>
              <div class="fields">
                <Input
                  label="Own roll to hit"
                  help="Instead of the ruleset's, such as 1d8!."
                  initial={action.attackDice}
                  onText={(attackDice) => onChange({ attackDice, attack: true })}
                />
                <SaveFields {...props} />
                <Input
                  label="Damage that the save is against"
                  initial={action.saveDamage}
                  onText={(saveDamage) => onChange({ saveDamage })}
                />
              </div>
              <Effects
                label="Effects of a hit, whatever the save"
                plans={action.hitEffects}
                onPlans={(hitEffects) => onChange({ hitEffects })}
              />
            </>
          )}
          <LongText label="Text" initial={action.text} onText={(text) => onChange({ text })} />
        </div>
      </details>
    </>
  );
}
