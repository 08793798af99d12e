import { type Sheet, Visibility } from "@turnlog/client";

import type { Entries } from "../controls/entries.js";
import { Check, Input, LongText, NumberInput, Select } from "../controls/fields.js";
import { SystemForm, type Values } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";

const VISIBILITIES = [
  { id: `${Visibility.HIDDEN}`, label: "Hidden" },
  { id: `${Visibility.ON_FIRST_TURN}`, label: "Hidden until their first turn" },
];

export function sheetFrom(entries: Entries, traits: Values) {
  return {
    name: entries.text("name"),
    side: entries.text("side"),
    group: entries.text("group"),
    playerCharacter: entries.flag("playerCharacter"),
    maxHp: entries.number("maxHp"),
    hpDice: entries.text("hpDice"),
    armorClass: entries.number("armorClass"),
    initiativeBonus: entries.number("initiativeBonus"),
    dexterity: entries.number("dexterity"),
    concentrationBonus: entries.number("concentrationBonus"),
    resistances: entries.list("resistances"),
    immunities: entries.list("immunities"),
    vulnerabilities: entries.list("vulnerabilities"),
    visibility: entries.number("visibility") ?? Visibility.VISIBLE,
    showHp: entries.flag("showHp"),
    surprised: entries.flag("surprised"),
    note: entries.text("note"),
    traits,
  };
}

interface Props {
  /** Absent for a new combatant. */
  sheet?: Sheet;
  traits: Values;
  onTraits: (traits: Values) => void;
}

export function SheetFields({ sheet, traits, onTraits }: Props) {
  const { view, system } = useTable();
  const names = (all: { name: string }[]) => all.map(({ name }) => name);
  const visibility = VISIBILITIES.find(({ id }) => id === `${sheet?.visibility}`)?.id;
  return (
    <>
      <Input
        label="Name"
        name="name"
        initial={sheet?.name}
        help={sheet ? "" : "“Goblin x6” adds six."}
        required
        autofocus={!sheet}
      />
      <div class="fields narrow">
        <NumberInput label="Full hit points" name="maxHp" initial={sheet?.maxHp} />
        <NumberInput label="Armour class" name="armorClass" min={-1000} initial={sheet?.armorClass} />
        <NumberInput
          label="Initiative bonus"
          name="initiativeBonus"
          min={-1000}
          initial={sheet?.initiativeBonus}
        />
      </div>
      <div class="fields">
        <Input
          label="Side"
          name="side"
          initial={sheet?.side}
          suggestions={names(view.sides)}
          placeholder="The party, or the foes"
        />
        <Select
          label="To players"
          name="visibility"
          choices={VISIBILITIES}
          none="Visible"
          initial={visibility}
        />
        <Check label="Player character" name="playerCharacter" initial={sheet?.playerCharacter} />
        <Check label="Surprised" name="surprised" initial={sheet?.surprised} />
      </div>
      <SystemForm form={system?.traits} values={traits} onValues={onTraits} />
      <details>
        <summary>More: group, dice, Dexterity, resistances, note</summary>
        <div class="fields">
          <Input label="Group" name="group" initial={sheet?.group} suggestions={names(view.groups)} />
          <Input
            label="Hit dice"
            name="hpDice"
            initial={sheet?.hpDice}
            help="Rolled when full hit points are left out."
          />
          <NumberInput label="Dexterity score" name="dexterity" initial={sheet?.dexterity} />
          <NumberInput
            label="Concentration bonus"
            name="concentrationBonus"
            min={-1000}
            initial={sheet?.concentrationBonus}
          />
          <Input
            label="Resistances"
            name="resistances"
            initial={sheet?.resistances.join(", ")}
            placeholder="fire, cold"
          />
          <Input label="Immunities" name="immunities" initial={sheet?.immunities.join(", ")} />
          <Input label="Vulnerabilities" name="vulnerabilities" initial={sheet?.vulnerabilities.join(", ")} />
          <Check label="Show players the hit points" name="showHp" initial={sheet?.showHp} />
        </div>
        <LongText label="Note" name="note" initial={sheet?.note} help="For the game master alone." />
      </details>
    </>
  );
}
