import type { Client, ListSystemsResponse, View } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Form } from "../controls/Dialog.js";
import { Input, Select } from "../controls/fields.js";
import { Root, type Theme } from "../controls/Root.js";
import { SystemForm, type Values } from "../controls/SystemForm.js";
import { SettingsFields, settingsFrom } from "../dialogs/SettingsDialog.js";
import { useGames } from "../live/answer.js";

interface Props {
  /** It must hold the owner's token. */
  client: Client;
  onCreated: (view: View) => unknown;
}

export function NewFightForm({
  client,
  onCreated,
  games: { systems, rulesets },
  initial,
}: Props & { games: Pick<ListSystemsResponse, "systems" | "rulesets">; initial?: string }) {
  const [systemId, setSystemId] = useState(initial ?? systems[0]?.id);
  const [options, setOptions] = useState<Values>({});
  const system = systems.find(({ id }) => id === systemId);
  const [rulesetId, setRulesetId] = useState(system?.rulesetId);
  const [rulesetOptions, setRulesetOptions] = useState<Values>({});
  const ruleset = rulesets.find(({ id }) => id === rulesetId);
  const chooseRuleset = (id?: string) => {
    setRulesetId(id);
    setRulesetOptions({});
  };
  return (
    <Form
      action="Create the fight"
      onSubmit={async (entries, requestId) => {
        const game = { systemId, options, rulesetId, rulesetOptions };
        const request = { ...game, requestId, name: entries.text("name"), settings: settingsFrom(entries) };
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
          chooseRuleset(systems.find((chosen) => chosen.id === id)?.rulesetId);
        }}
      />
      <SystemForm key={systemId} form={system?.options} values={options} onValues={setOptions} />
      <Select
        key={`rules of ${systemId}`}
        label="Ruleset"
        help={ruleset?.summary}
        choices={rulesets.map(({ id, name }) => ({ id, label: name }))}
        initial={rulesetId}
        onChoice={chooseRuleset}
      />
      <SystemForm
        key={`${systemId} ${rulesetId}`}
        form={ruleset?.options}
        values={rulesetOptions}
        onValues={setRulesetOptions}
      />
      <SettingsFields />
    </Form>
  );
}

/** Makes an encounter: its name, its system and ruleset, and their options. */
export function NewFight({ theme, ...props }: Props & { theme?: Theme }) {
  const { value: games, error } = useGames(props.client);
  return (
    <Root theme={theme}>
      <div class="card">{games ? <NewFightForm {...props} games={games} /> : <Problem error={error} />}</div>
    </Root>
  );
}
