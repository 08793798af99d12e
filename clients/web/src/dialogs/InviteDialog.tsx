import { type InviteResponse, Phase, Role, type View } from "@turnlog/client";
import { useCallback, useContext, useState } from "preact/hooks";

import { Handover, LocalOnly, useLink } from "../campaign/Handover.js";
import { CampaignContext } from "../campaign/live.js";
import { Person, ROLES } from "../campaign/Person.js";
import { Chip } from "../controls/chips.js";
import { Dialog, Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useAnswer } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { combatants, nameOf } from "../round/reading.js";

function Inviting({ view, onInvited }: { view: View; onInvited: (invited: InviteResponse) => void }) {
  const { client } = useTable();
  const [role, setRole] = useState(Role.PLAYER);
  const [picked, setPicked] = useState<string[]>([]);
  const combatantIds = role === Role.PLAYER ? picked : [];
  const usual = nameOf(combatants(view, combatantIds)[0]);
  return (
    <Form
      action="Make a link"
      onSubmit={async (entries, requestId) => {
        const name = entries.text("name") || (combatantIds.length ? usual : "");
        onInvited(
          await client.call("invite", { requestId, encounterId: view.encounterId, role, name, combatantIds }),
        );
      }}
    >
      <div class="chips" role="group" aria-label="Role">
        {[...ROLES].map(([each, label]) => (
          <Chip key={each} on={each === role} onClick={() => setRole(each)}>
            {label}
          </Chip>
        ))}
      </div>
      {role === Role.PLAYER && (
        <Picker label="Plays" among={view.combatants} picked={picked} onPick={setPicked} />
      )}
      <Input
        label="Name"
        name="name"
        placeholder={combatantIds.length ? usual : ""}
        help="Everyone at the table can see it."
      />
    </Form>
  );
}

/** Lets people into what the view shows: a fight, or a campaign by its party. */
function Invitations({ view }: { view: View }) {
  const { client } = useTable();
  const { encounterId } = view;
  const [invited, setInvited] = useState<InviteResponse>();
  const { value, askAgain } = useAnswer(
    useCallback(
      (signal) => client.call("listParticipants", { encounterId }, { signal }),
      [client, encounterId],
    ),
  );
  const people = value?.participants.filter(({ revoked, waiting }) => !revoked && !waiting) ?? [];
  const { name, role } = invited?.participant ?? {};
  return (
    <>
      {invited ? (
        <>
          <Handover client={client} token={invited.token} name={name} overlay={role === Role.SPECTATOR} />
          <button type="button" class="primary" onClick={() => setInvited(undefined)}>
            Invite someone else
          </button>
        </>
      ) : (
        <Inviting
          view={view}
          onInvited={(answer) => {
            setInvited(answer);
            askAgain();
          }}
        />
      )}
      {people.length > 0 && (
        <ul class="lines" aria-label="Invited">
          {people.map((person) => (
            <Person key={person.id} client={client} view={view} person={person} onChange={askAgain} />
          ))}
        </ul>
      )}
    </>
  );
}

export function InviteDialog() {
  const { client, view, close } = useTable();
  const party = useContext(CampaignContext)?.party;
  const [guests, setGuests] = useState(false);
  const into = (!guests && party) || view;
  return (
    <Dialog title="Invite" onClose={close}>
      <LocalOnly link={useLink(client, {})} />
      {party && view.phase !== Phase.PARTY && (
        <div class="chips" role="group" aria-label="For how long">
          <Chip on={!guests} onClick={() => setGuests(false)}>
            For the whole campaign
          </Chip>
          <Chip on={guests} onClick={() => setGuests(true)}>
            For this fight only
          </Chip>
        </div>
      )}
      <Invitations key={into.encounterId} view={into} />
    </Dialog>
  );
}
