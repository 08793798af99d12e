import { command, type Settings, Stance } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, Select } from "../controls/fields.js";
import { SystemForm } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";

const STANCES = [
  { id: `${Stance.PARTY}`, label: "The party" },
  { id: `${Stance.HOSTILE}`, label: "Hostile" },
  { id: `${Stance.NEUTRAL}`, label: "Neutral" },
];

export function settingsFrom(entries: Entries) {
  return {
    autoRoll: entries.flag("autoRoll"),
    forbidPlayerEnteredRolls: !entries.flag("enteredRolls"),
    forbidPlayerDamage: !entries.flag("playerDamage"),
  };
}

export function SettingsFields({ settings }: { settings?: Settings }) {
  return (
    <fieldset class="stack">
      <legend>At this table</legend>
      <Check label="Roll dice as soon as they are due" name="autoRoll" initial={settings?.autoRoll} />
      <Check
        label="Players may enter real dice"
        name="enteredRolls"
        initial={!settings?.forbidPlayerEnteredRolls}
      />
      <Check
        label="Players may record damage and healing"
        name="playerDamage"
        initial={!settings?.forbidPlayerDamage}
      />
    </fieldset>
  );
}

export function SettingsDialog() {
  const { view, system, send, close } = useTable();
  const [options, setOptions] = useState<typeof view.options>();
  const save = (entries: Entries) =>
    send(command("configure", { name: entries.text("name"), settings: settingsFrom(entries), options }));
  return (
    <FormDialog title="Settings" action="Save" onClose={close} onSubmit={save}>
      <Input label="Name" name="name" initial={view.name} />
      <p>
        <b>{system?.name}.</b> {system?.summary}
      </p>
      <SystemForm form={system?.options} values={options ?? view.options ?? {}} onValues={setOptions} />
      <SettingsFields settings={view.settings} />
    </FormDialog>
  );
}

export function SidesDialog() {
  const { view, send, close } = useTable();
  const [{ sides, groups }] = useState(view);
  const save = async (entries: Entries) => {
    const changedSides = sides.flatMap((old, index) => {
      const side = {
        name: entries.text(`side${index}`),
        stance: entries.number(`stance${index}`),
        coalition: entries.text(`coalition${index}`),
      };
      const same = side.name === old.name && side.stance === old.stance && side.coalition === old.coalition;
      return same ? [] : { name: old.name, side };
    });
    // There is one party at a time, so the old one must stand down first.
    changedSides.sort(
      (a, b) => Number(a.side.stance === Stance.PARTY) - Number(b.side.stance === Stance.PARTY),
    );
    const changedGroups = groups.flatMap(({ name, separateInitiative }, index) =>
      entries.flag(`group${index}`) === separateInitiative
        ? []
        : { name, separateInitiative: !separateInitiative },
    );
    const commands = [
      ...changedSides.map((change) => command("setSide", change)),
      ...changedGroups.map((group) => command("setGroup", { group })),
    ];
    if (commands.length) await send(...commands);
  };
  return (
    <FormDialog title="Sides and groups" action="Save" onClose={close} onSubmit={save}>
      <p>Name a new side or group on a combatant's sheet. Sides in one coalition roll as one.</p>
      {sides.map(({ name, stance, coalition }, index) => (
        <div key={name} class="fields narrow" role="group" aria-label={name}>
          <Input label="Side" name={`side${index}`} initial={name} required />
          <Select label="Stance" name={`stance${index}`} choices={STANCES} initial={`${stance}`} />
          <Input label="Coalition" name={`coalition${index}`} initial={coalition} />
        </div>
      ))}
      {groups.map(({ name, separateInitiative }, index) => (
        <Check
          key={name}
          label={`${name}: each rolls their own initiative`}
          name={`group${index}`}
          initial={separateInitiative}
        />
      ))}
    </FormDialog>
  );
}
