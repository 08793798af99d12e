/** A campaign's fights: running, prepared and past. */
import { command, type FightListing, FightStatus } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, Select } from "../controls/fields.js";
import { useGames } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { healthOf, nameOf, standing } from "../round/reading.js";
import { linkTo, openEncounter } from "../screens/address.js";
import { Downloads } from "../screens/Downloads.js";
import { FightMenu } from "./FightMenu.js";
import { useCampaign } from "./live.js";
import { Panel } from "./Panel.js";
import { dayAndTime, fightsThatAre, runsIt } from "./reading.js";

const PAST_AT_FIRST = 5;

export function PrepareDialog() {
  const { client, view, system, close } = useTable();
  const others = useGames(client).value?.systems.filter(({ id }) => id !== view.systemId) ?? [];
  const prepare = async (entries: Entries, requestId: string) => {
    const request = { requestId, name: entries.text("name"), systemId: entries.text("system") };
    const { view: made } = await client.call("createEncounter", { ...request, campaignId: view.encounterId });
    if (made) openEncounter(made.encounterId);
  };
  return (
    <FormDialog title="Prepare a fight" action="Prepare" onClose={close} onSubmit={prepare}>
      <Input
        label="Name"
        name="name"
        placeholder="Ambush at the ford"
        help="Players see nothing of it until it starts."
        autofocus
      />
      <Select
        label="Initiative system"
        name="system"
        none={`The campaign's: ${system?.name ?? view.systemId}`}
        choices={others.map(({ id, name }) => ({ id, label: name }))}
      />
    </FormDialog>
  );
}

/** The last look at the party before a fight takes it. */
export function StartDialog({ fight: { encounterId, name } }: { fight: FightListing }) {
  const { client, view, send, close } = useTable();
  const campaign = useCampaign();
  const party = standing(view.combatants);
  const running = fightsThatAre(campaign, FightStatus.RUNNING).filter(
    (one) => one.encounterId !== encounterId,
  );
  // Someone may say that they are absent while this is open. Only a box that was changed overrules that.
  const [{ absentIds }] = useState(campaign);
  const start = async (entries: Entries, requestId: string) => {
    const changes = [true, false].flatMap((absent) => {
      const combatantIds = party
        .map(({ id }) => id)
        .filter((id) => entries.flag(`comes ${id}`) !== absent && absentIds.includes(id) !== absent);
      return combatantIds.length ? command("setAbsent", { combatantIds, absent }) : [];
    });
    if (changes.length) await send(...changes);
    const commands = [command("startFight", { partySurprised: entries.flag("surprised") })];
    await client.call("submit", { requestId, encounterId, commands, brief: true });
    openEncounter(encounterId);
  };
  return (
    <FormDialog title={`Start ${name}`} action="Start the fight" onClose={close} onSubmit={start}>
      {running.map((other) => (
        <p key={other.encounterId} class="caution">
          {other.name} is still running, so its wounds have not reached the party. End it first, unless the
          two go on side by side.
        </p>
      ))}
      {campaign.clashes.length > 0 && (
        <p class="caution">A clash is not settled yet. This fight takes the party as it is shown here.</p>
      )}
      <fieldset class="stack">
        <legend>Who takes part</legend>
        {party.map((who) => {
          const { hp, maxHp = "?" } = who.vitals ?? {};
          const health = [hp !== undefined && `${hp}/${maxHp}`, healthOf(who)].filter(Boolean);
          return (
            <Check
              key={who.id}
              label={[nameOf(who), ...health].join(" · ")}
              name={`comes ${who.id}`}
              initial={!campaign.absentIds.includes(who.id)}
            />
          );
        })}
        {!party.length && <small>Nobody of the party.</small>}
      </fieldset>
      <hr />
      <Check label="The party is surprised" name="surprised" />
    </FormDialog>
  );
}

export function Running() {
  const { client } = useTable();
  const campaign = useCampaign();
  const master = runsIt(campaign);
  return fightsThatAre(campaign, FightStatus.RUNNING).map((fight) => {
    // An address that names no fight follows the group.
    const encounter = master || fight.encounterId !== campaign.runningId ? fight.encounterId : "";
    return (
      <section key={fight.encounterId} class="card running" aria-label={`Running: ${fight.name}`}>
        <div>
          <p class="eyebrow">Running</p>
          <h2>{fight.name}</h2>
        </div>
        <div class="row">
          <a class="button primary" href={linkTo({ encounter, screen: "" })}>
            Continue
          </a>
          {master && <FightMenu client={client} fight={fight} />}
        </div>
      </section>
    );
  });
}

export function Prepared() {
  const { client, open } = useTable();
  const campaign = useCampaign();
  const fights = fightsThatAre(campaign, FightStatus.PREPARED);
  const prepare = (
    <button type="button" class={fights.length ? "" : "primary"} onClick={() => open(<PrepareDialog />)}>
      Prepare a fight
    </button>
  );
  return (
    <Panel title="Prepared" tools={prepare}>
      {!fights.length && (
        <p class="hint">Set up the foes ahead. The party joins them when the fight starts.</p>
      )}
      <ul class="lines">
        {fights.map((fight, index) => (
          <li key={fight.encounterId}>
            <span>
              <a href={linkTo({ encounter: fight.encounterId, screen: "" })}>{fight.name}</a>
            </span>
            <button
              type="button"
              class={index || campaign.runningId ? "" : "primary"}
              aria-label={`Start ${fight.name}`}
              onClick={() => open(<StartDialog fight={fight} />)}
            >
              Start
            </button>
            <FightMenu client={client} fight={fight} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Past() {
  const { client } = useTable();
  const campaign = useCampaign();
  const [shown, setShown] = useState(PAST_AT_FIRST);
  const fights = fightsThatAre(campaign, FightStatus.PAST).sort((one, other) =>
    Number(other.sinceMs - one.sinceMs),
  );
  return (
    <Panel title="Past fights" tools={<Downloads client={client} encounterId={campaign.campaignId} />}>
      <ul class="lines">
        {fights.slice(0, shown).map((fight) => (
          <li key={fight.encounterId}>
            <span>
              <a href={linkTo({ encounter: fight.encounterId, screen: "replay" })}>{fight.name}</a>
              <br />
              <small>{dayAndTime(fight.sinceMs)}</small>
            </span>
            {runsIt(campaign) && <FightMenu client={client} fight={fight} />}
          </li>
        ))}
      </ul>
      {fights.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(Infinity)}>
          Show all {fights.length}
        </button>
      )}
      <p class="hint">
        {!fights.length && "None yet. "}Download gives a report on the whole campaign, with everyone's luck,
        or its archive.
      </p>
    </Panel>
  );
}
