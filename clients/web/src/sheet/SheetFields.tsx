import {
  ActionSchema,
  type CombatantView,
  CounterSchema,
  create,
  Phase,
  type Sheet,
  SheetSchema,
  Visibility,
} from "@turnlog/client";

import { EditList } from "../controls/EditList.js";
import { Check, Input, LongText, NumberInput, Select } from "../controls/fields.js";
import { SystemForm } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";
import { viewOf } from "../round/actions.js";
import { isGameMaster } from "../round/reading.js";
import { ActionFields, sortOf } from "./ActionFields.js";
import { CounterFields } from "./CounterFields.js";

const VISIBILITIES = [
  { id: `${Visibility.VISIBLE}`, label: "Visible" },
  { id: `${Visibility.HIDDEN}`, label: "Hidden" },
  { id: `${Visibility.ON_FIRST_TURN}`, label: "Hidden until their first turn" },
];

const ONLY_IN_A_FIGHT = ["side", "group", "surprised"];
const GAME_MASTERS = ["player_character", "show_hp"];

type KeyOf<T> = {
  [K in keyof typeof SheetSchema.field]: Sheet[K] extends T ? K : never;
}[keyof typeof SheetSchema.field];

interface Props {
  sheet: Sheet;
  /** Whose it is, once it has been saved. Only a saved action has a summary. */
  who?: CombatantView;
  onChange: (changed: Partial<Sheet>) => void;
}

const names = (all: readonly { name: string }[]) => all.map(({ name }) => name);

/** All of a sheet but its name. What this fight's system and ruleset make no use of is left out. */
export function SheetFields({ sheet, who, onChange }: Props) {
  const { view, system, ruleset } = useTable();
  const master = isGameMaster(view);
  const between = view.phase === Phase.PARTY;
  const unused = [
    ...(between ? ONLY_IN_A_FIGHT : []),
    ...(master ? [] : GAME_MASTERS),
    ...(system?.unusedSheetFields ?? []),
    ...(ruleset?.unusedSheetFields ?? []),
  ];
  const used = (key: keyof typeof SheetSchema.field) => !unused.includes(SheetSchema.field[key].name);
  const number = (label: string, key: KeyOf<number | undefined>, min = 0) =>
    used(key) && (
      <NumberInput
        label={label}
        min={min}
        initial={sheet[key]}
        onNumber={(value) => onChange({ [key]: value })}
      />
    );
  const text = (label: string, key: KeyOf<string>, more = {}) =>
    used(key) && (
      <Input label={label} initial={sheet[key]} onText={(value) => onChange({ [key]: value })} {...more} />
    );
  const flag = (label: string, key: KeyOf<boolean>) =>
    used(key) && <Check label={label} initial={sheet[key]} onFlag={(on) => onChange({ [key]: on })} />;
  // A comma can be inside one defence, as in "piercing, slashing unless magical". The service reads those.
  const defences = (label: string, key: KeyOf<string[]>) =>
    used(key) && (
      <Input
        label={label}
        placeholder="fire; slashing unless magical"
        initial={sheet[key].join("; ")}
        onText={(typed) => onChange({ [key]: typed.split(";").filter((part) => part.trim()) })}
      />
    );
  const [traits = [], stats = []] = [system?.traits, ruleset?.stats].map((form) =>
    form?.fields.filter((field) => master || !field.gameMasterOnly),
  );
  return (
    <>
      <div class="fields compact">
        {number("Full hit points", "maxHp")}
        {number("Armour class", "armorClass", -1000)}
        {number("Initiative bonus", "initiativeBonus", -1000)}
      </div>
      <div class="fields">
        {text("Side", "side", { suggestions: names(view.sides), placeholder: "The party, or the foes" })}
        {master && (
          <Select
            label="To players"
            choices={VISIBILITIES}
            initial={`${sheet.visibility || Visibility.VISIBLE}`}
            onChoice={(id) => onChange({ visibility: Number(id) })}
          />
        )}
        {flag("Player character", "playerCharacter")}
        {flag("Surprised", "surprised")}
      </div>
      <EditList
        label="Actions"
        one="an action"
        items={sheet.actions}
        onItems={(actions) => onChange({ actions })}
        blank={() => create(ActionSchema, { attack: true })}
        summary={(action) =>
          viewOf(who, action)?.summary ?? `${sortOf(action)} ${action.damage || action.healing}`
        }
        fields={(action, change) => (
          <ActionFields
            action={action}
            onChange={change}
            others={names(sheet.actions.filter((other) => other !== action && !other.multiattack.length))}
            counters={names(sheet.counters)}
          />
        )}
      />
      <EditList
        label="Counters"
        one="a counter"
        items={sheet.counters}
        onItems={(counters) => onChange({ counters })}
        blank={() => create(CounterSchema, { max: 1 })}
        summary={({ max }) => `${max}`}
        fields={(counter, change) => <CounterFields counter={counter} onChange={change} />}
      />
      <SystemForm
        form={{ fields: traits }}
        values={sheet.traits ?? {}}
        onValues={(traits) => onChange({ traits })}
      />
      {stats.length > 0 && (
        <details>
          <summary>Saves and other statistics</summary>
          <SystemForm
            form={{ fields: stats }}
            values={sheet.stats ?? {}}
            onValues={(values) => onChange({ stats: values })}
          />
        </details>
      )}
      <details>
        <summary>
          More:{" "}
          {[used("group") && "group", "Dexterity", used("resistances") && "defences", master && "note"]
            .filter(Boolean)
            .join(", ")}
        </summary>
        <div class="fields">
          {text("Group", "group", { suggestions: names(view.groups) })}
          {text("Dice for hit points", "hpDice", { help: "Rolled when full hit points are left out." })}
          {number("Dexterity score", "dexterity")}
          {number("Concentration bonus", "concentrationBonus", -1000)}
          {defences("Resistances", "resistances")}
          {defences("Immunities", "immunities")}
          {defences("Vulnerabilities", "vulnerabilities")}
          {text("Challenge rating", "challengeRating")}
          {flag("Show players the hit points", "showHp")}
        </div>
        {master && (
          <LongText
            label="Note"
            initial={sheet.note}
            help="For the game master alone."
            onText={(note) => onChange({ note })}
          />
        )}
      </details>
    </>
  );
}
