import { type Client, command, type Participant, Role, type View } from "@turnlog/client";
import { useContext, useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import { withEditedList } from "../controls/edits.js";
import type { Entries } from "../controls/entries.js";
import { Input } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { combatants, listed, nameOf } from "../round/reading.js";
import { Confirm } from "./Confirm.js";
import { CampaignContext } from "./live.js";
import { NewLink } from "./NewLink.js";
import { RowMenu } from "./RowMenu.js";

export const ROLES = new Map([
  [Role.PLAYER, "Player"],
  [Role.SPECTATOR, "TV or stream"],
  [Role.GAME_MASTER, "Game master"],
]);

interface Props {
  client: Client;
  /** A guest's fight, or a member's party. */
  view: View;
  person: Participant;
  onChange?: () => void;
}

export function AssignDialog({ client, view, person, onChange, onClose }: Props & { onClose: () => void }) {
  const opened = combatants(view, person.combatantIds).map(({ id }) => id);
  const [picked, setPicked] = useState(opened);
  const save = async () => {
    const { encounterId } = view;
    const { participants } = await client.call("listParticipants", { encounterId });
    const latest = participants.find(({ id }) => id === person.id)?.combatantIds ?? opened;
    // Someone who has left the fight can no longer be given to anyone.
    const present = latest.filter((id) => opened.includes(id) || !person.combatantIds.includes(id));
    const combatantIds = withEditedList(opened, picked, present);
    await client.call("assignCombatants", { encounterId, participantId: person.id, combatantIds });
    onChange?.();
  };
  return (
    <FormDialog title={person.name} action="Save" onClose={onClose} onSubmit={save}>
      <Picker label={`${person.name} plays`} among={view.combatants} picked={picked} onPick={setPicked} />
    </FormDialog>
  );
}

export function partOf(view: View, { role, combatantIds }: Participant): string | undefined {
  const own = combatants(view, combatantIds).map(nameOf);
  return own.length ? `plays ${listed(own)}` : ROLES.get(role);
}

/** A guest or a member in a list, for the game master. */
export function Person(props: Props) {
  const { client, view, person, onChange } = props;
  const { id: participantId, name, role, revoked, campaignId } = person;
  const { encounterId } = view;
  // Ending their own link would lock a second game master out before they had seen the new one.
  const other = useContext(CampaignContext)?.you?.id !== participantId;
  const rename = (entries: Entries, requestId: string) => {
    const commands = [command("editMember", { memberId: participantId, name: entries.text("name") })];
    return client.call("submit", { requestId, encounterId, commands, brief: true }).then(onChange);
  };
  const replace = async (requestId: string) => {
    const { token } = await client.call("replaceLink", { requestId, campaignId, participantId });
    onChange?.();
    return token;
  };
  return (
    <li class={revoked ? "out" : ""}>
      <span>
        <span class="name">{name}</span> <small>{revoked ? "revoked" : partOf(view, person)}</small>
      </span>
      <RowMenu
        name={name}
        items={[
          role === Role.PLAYER &&
            !revoked && {
              label: "Change whom they play",
              run: (close) => <AssignDialog {...props} onClose={close} />,
            },
          !!campaignId && {
            label: "Rename",
            run: (close) => (
              <FormDialog title={`Rename ${name}`} action="Rename" onClose={close} onSubmit={rename}>
                <Input label="Name" name="name" initial={name} required autofocus />
              </FormDialog>
            ),
          },
          !!campaignId &&
            other && {
              label: "New link",
              run: (close) => (
                <NewLink
                  client={client}
                  name={name}
                  overlay={role === Role.SPECTATOR}
                  replace={replace}
                  onClose={close}
                />
              ),
            },
          !revoked &&
            other && {
              label: "Revoke",
              danger: true,
              run: (close) => (
                <Confirm
                  title={`Revoke ${name}`}
                  action="Revoke"
                  onClose={close}
                  onConfirm={() => client.call("revoke", { encounterId, participantId }).then(onChange)}
                >
                  Their link stops working at once. {campaignId && "A new link lets them back in."}
                </Confirm>
              ),
            },
        ]}
      />
    </li>
  );
}
