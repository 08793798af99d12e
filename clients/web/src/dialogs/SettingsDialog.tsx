import { command, create, type Settings, SettingsSchema } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import { editedKeys, withEdits } from "../controls/edits.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, NumberInput } from "../controls/fields.js";
import { SystemForm } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";

export function settingsFrom(entries: Entries) {
  return {
    autoRoll: entries.flag("autoRoll"),
    forbidPlayerEnteredRolls: !entries.flag("enteredRolls"),
    forbidPlayerDamage: !entries.flag("playerDamage"),
    hideOdds: !entries.flag("odds"),
    turnSeconds: entries.number("turnSeconds") ?? 0,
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
      <Check label="Show the odds beside actions" name="odds" initial={!settings?.hideOdds} />
      <NumberInput
        label="Turn clock, in seconds"
        name="turnSeconds"
        initial={settings?.turnSeconds || ""}
        help="Every screen counts each turn down. Nothing happens at zero. Leave it empty for no clock."
      />
    </fieldset>
  );
}

function ifEdited<T extends object>(opened: T, edited: T, latest: T): T | undefined {
  return editedKeys(opened, edited).length ? withEdits(opened, edited, latest) : undefined;
}

export function SettingsDialog() {
  const { view, system, ruleset, send, close } = useTable();
  const [opened] = useState(view);
  const [options, setOptions] = useState(opened.options ?? {});
  const [rulesetOptions, setRulesetOptions] = useState(opened.rulesetOptions ?? {});
  const save = async (entries: Entries) => {
    const settings = opened.settings ?? create(SettingsSchema);
    const changes = {
      name: entries.text("name") === opened.name ? undefined : entries.text("name"),
      settings: ifEdited(settings, { ...settings, ...settingsFrom(entries) }, view.settings ?? settings),
      options: ifEdited(opened.options ?? {}, options, view.options ?? {}),
      rulesetOptions: ifEdited(opened.rulesetOptions ?? {}, rulesetOptions, view.rulesetOptions ?? {}),
    };
    if (Object.values(changes).some(Boolean)) await send(command("configure", changes));
  };
  return (
    <FormDialog title="Settings" action="Save" onClose={close} onSubmit={save}>
      <Input label="Name" name="name" initial={view.name} />
      <p>
        <b>{system?.name}.</b> {system?.summary}
      </p>
      <SystemForm form={system?.options} values={options} onValues={setOptions} />
      <p>
        <b>Ruleset: {ruleset?.name}.</b> {ruleset?.summary}
      </p>
      <SystemForm form={ruleset?.options} values={rulesetOptions} onValues={setRulesetOptions} />
      <SettingsFields settings={view.settings} />
    </FormDialog>
  );
}
