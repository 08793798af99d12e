import type { Client, ListSystemsResponse, RequestOf, View } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Form } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Input, Select } from "../controls/fields.js";
import { Root, type Theme } from "../controls/Root.js";
import { SystemForm, type Values } from "../controls/SystemForm.js";
import { SettingsFields, settingsFrom } from "../dialogs/SettingsDialog.js";
import { useGames } from "../live/answer.js";

interface Props {
  /** It must hold the token of the owner, or of an account. */
  client: Client;
  onCreated: (view: View) => unknown;
}

interface Choosing {
  games: Pick<ListSystemsResponse, "systems" | "rulesets">;
  /** The id of the system that is chosen at first. */
  initial?: string;
}

/** What a new fight and a new campaign have in common. */
export type Game = Omit<RequestOf<"createCampaign">, "$typeName" | "$unknown">;

interface GameFormProps extends Choosing {
  action: string;
  /** Of a name. */
  example: string;
  onSubmit: (game: Game, entries: Entries) => unknown;
  children?: ComponentChildren;
}

export function GameForm({
  games: { systems, rulesets },
  initial,
  action,
  example,
  onSubmit,
  children,
}: GameFormProps) {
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
      action={action}
      onSubmit={(entries, requestId) => {
        const game = { systemId, options, rulesetId, rulesetOptions };
        const request = { ...game, requestId, name: entries.text("name"), settings: settingsFrom(entries) };
        return onSubmit(request, entries);
      }}
    >
      <Input label="Name" name="name" placeholder={example} help="Players can see it." autofocus />
      {children}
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

export function NewFightForm({ client, onCreated, ...choosing }: Props & Choosing) {
  const make = async (game: Game) => {
    const { view } = await client.call("createEncounter", game);
    if (view) await onCreated(view);
  };
  return <GameForm {...choosing} action="Create the fight" example="Ambush at the ford" onSubmit={make} />;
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
