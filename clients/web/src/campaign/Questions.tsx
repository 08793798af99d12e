/** What a campaign waits for its game master to decide. It is shown in fights too. */
import { command, SettlementSchema } from "@turnlog/client";

import { useTable } from "../play/table.js";
import { combatants, listed, nameOf } from "../round/reading.js";
import { Confirm } from "./Confirm.js";
import { useCampaign } from "./live.js";
import { AssignDialog } from "./Person.js";
import { playersOf } from "./reading.js";
import { RowMenu } from "./RowMenu.js";

export function Newcomers() {
  const { client, view, act } = useTable();
  const campaign = useCampaign();
  const waiting = campaign.members.filter(({ waiting, revoked }) => waiting && !revoked);
  if (!waiting.length) return null;
  return (
    <ul class="questions" aria-label="Newcomers" aria-live="polite">
      {waiting.map((person) => {
        const { id, name, combatantIds } = person;
        const wanted = listed(combatants(view, combatantIds).map(nameOf));
        const rivals = new Set(combatantIds.flatMap((key) => playersOf(campaign, key)));
        const turnAway = () => client.call("revoke", { encounterId: view.encounterId, participantId: id });
        return (
          <li key={id}>
            <span>
              <b>{name}</b> asks to {wanted ? `play ${wanted}` : "join"}.{" "}
              {rivals.size > 0 && <b>Already played by {listed([...rivals].map((one) => one.name))}.</b>}
            </span>
            <div class="row">
              <button
                type="button"
                class="primary"
                onClick={() => act(command("editMember", { memberId: id, admit: true }))}
              >
                Let {name} in
              </button>
              <RowMenu
                name={name}
                items={[
                  {
                    label: "Change whom they play",
                    run: (close) => (
                      <AssignDialog client={client} view={view} person={person} onClose={close} />
                    ),
                  },
                  {
                    label: "Turn away",
                    danger: true,
                    run: (close) => (
                      <Confirm
                        title={`Turn ${name} away`}
                        action="Turn away"
                        onClose={close}
                        onConfirm={turnAway}
                      >
                        They have seen only the campaign's name and the characters on offer.
                      </Confirm>
                    ),
                  },
                ]}
              />
            </div>
          </li>
        );
      })}
    </ul>
  );
}

export function Clashes() {
  const { act } = useTable();
  const { clashes } = useCampaign();
  if (!clashes.length) return null;
  return (
    <ul class="questions" aria-label="Clashes">
      {clashes.map(({ encounterId, characterId, text, options }) => (
        <li key={`${encounterId} ${characterId}`}>
          <span>
            <b>{text}</b> {options.length ? "Which counts?" : "The game master decides which counts."}
          </span>
          <div class="row" role="group" aria-label={text}>
            {options.map(({ id, label }) => {
              const settlement = SettlementSchema.values.find(({ name }) => name === id)?.number;
              return (
                <button
                  key={id}
                  type="button"
                  onClick={() => act(command("settleClash", { encounterId, characterId, settlement }))}
                >
                  {label}
                </button>
              );
            })}
          </div>
        </li>
      ))}
    </ul>
  );
}
