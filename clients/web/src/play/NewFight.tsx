import type { Client, SystemDescription, View } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Form } from "../controls/Dialog.js";
import { Input, Select } from "../controls/fields.js";
import { Root, type Theme } from "../controls/Root.js";
import { SystemForm, type Values } from "../controls/SystemForm.js";
import { SettingsFields, settingsFrom } from "../dialogs/SettingsDialog.js";
import { useSystems } from "../live/answer.js";

interface Props {
  /** It must hold the owner's token. */
  client: Client;
  onCreated: (view: View) => unknown;
}

export function NewFightForm({
  client,
  onCreated,
  systems,
  initial,
}: Props & { systems: SystemDescription[]; initial?: string }) {
  const [systemId, setSystemId] = useState(initial ?? systems[0]?.id);
  const [options, setOptions] = useState<Values>({});
  const system = systems.find(({ id }) => id === systemId);
  return (
    <Form
      action="Create the fight"
      onSubmit={async (entries) => {
        const request = { name: entries.text("name"), systemId, options, settings: settingsFrom(entries) };
        const { view } = await client.call("createEncounter", request);
        if (view) await onCreated(view);
      }}
    >
      <Input label="Name" name="name" placeholder="Ambush at the ford" help="Players can see it." autofocus />
      <Select
        label="Initiative system"
        help={system?.summary}
        choices={systems.map(({ id, name }) => ({ id, label: name }))}
        initial={systemId}
        onChoice={(id) => {
          setSystemId(id);
          setOptions({});
        }}
      />
      <SystemForm key={systemId} form={system?.options} values={options} onValues={setOptions} />
      <SettingsFields />
    </Form>
  );
}

/** Makes an encounter: its name, its system and that system's options. */
export function NewFight({ theme, ...props }: Props & { theme?: Theme }) {
  const { value: systems, error } = useSystems(props.client);
  return (
    <Root theme={theme}>
      <div class="card">
        {systems ? <NewFightForm {...props} systems={systems} /> : <Problem error={error} />}
      </div>
    </Root>
  );
}
