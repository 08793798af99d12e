import { type InviteResponse, type Participant, Role } from "@turnlog/client";
import { useCallback, useState } from "preact/hooks";
import { encode } from "uqr";

import { Problem, useAttempt } from "../controls/attempt.js";
import { Chip } from "../controls/chips.js";
import { Dialog, Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useAnswer, usePublicUrl } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { combatants, listed, nameOf } from "../round/reading.js";

const ROLES = new Map([
  [Role.PLAYER, "Player"],
  [Role.SPECTATOR, "TV or stream"],
  [Role.GAME_MASTER, "Game master"],
]);

function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4 });
  const path = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <svg
      class="qr"
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label="The link as a QR code"
      shape-rendering="crispEdges"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={path} fill="#000" />
    </svg>
  );
}

function Link({ label, link }: { label: string; link: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <div class="link">
      <label class="field">
        {label}
        <input readOnly value={link} onFocus={({ currentTarget }) => currentTarget.select()} />
      </label>
      <button
        type="button"
        onClick={({ currentTarget }) => {
          // The newer clipboard interface is missing from pages served over plain HTTP, as on a home network.
          currentTarget.parentElement?.querySelector("input")?.select();
          setCopied(document.execCommand("copy"));
        }}
      >
        {copied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

function Invitation({
  site,
  invited: { participant, token },
  onDone,
}: {
  site: string;
  invited: InviteResponse;
  onDone: () => void;
}) {
  const link = `${site}/#${new URLSearchParams({ token })}`;
  return (
    <>
      <QrCode text={link} />
      <Link label={`Link for ${participant?.name}`} link={link} />
      {participant?.role === Role.SPECTATOR && (
        <Link label="Transparent overlay for streaming" link={`${link}&screen=overlay`} />
      )}
      <small>It is shown only now. Whoever has it can join as {participant?.name}.</small>
      <button type="button" class="primary" onClick={onDone}>
        Invite someone else
      </button>
    </>
  );
}

function Inviting({ onInvited }: { onInvited: (invited: InviteResponse) => void }) {
  const { client, view } = useTable();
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

function Guest({ guest, onChange }: { guest: Participant; onChange: () => void }) {
  const { client, view } = useTable();
  const { attempt, error } = useAttempt();
  const [picked, setPicked] = useState<string[]>();
  const ids = { encounterId: view.encounterId, participantId: guest.id };
  const own = combatants(view, guest.combatantIds);
  const assign = async () => {
    await client.call("assignCombatants", { ...ids, combatantIds: picked });
    setPicked(undefined);
    onChange();
  };
  return (
    <li>
      <span>
        <b>{guest.name}</b>{" "}
        <small>{own.length ? `plays ${listed(own.map(nameOf))}` : ROLES.get(guest.role)}</small>
      </span>
      {guest.role === Role.PLAYER && !picked && (
        <button
          type="button"
          class="quiet"
          aria-label={`Change whom ${guest.name} plays`}
          onClick={() => setPicked(own.map(({ id }) => id))}
        >
          Change
        </button>
      )}
      <button
        type="button"
        class="quiet danger"
        aria-label={`Revoke ${guest.name}`}
        onClick={() => attempt(() => client.call("revoke", ids).then(onChange))}
      >
        Revoke
      </button>
      <Problem error={error} />
      {picked && (
        <Form action="Save" onSubmit={assign}>
          <Picker label={`${guest.name} plays`} among={view.combatants} picked={picked} onPick={setPicked} />
        </Form>
      )}
    </li>
  );
}

export function InviteDialog() {
  const {
    client,
    view: { encounterId },
    close,
  } = useTable();
  const [invited, setInvited] = useState<InviteResponse>();
  const { value, askAgain } = useAnswer(
    useCallback(
      (signal) => client.call("listParticipants", { encounterId }, { signal }),
      [client, encounterId],
    ),
  );
  const site = usePublicUrl(client);
  const guests = value?.participants.filter((guest) => !guest.revoked) ?? [];
  return (
    <Dialog title="Invite" onClose={close}>
      {site && /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(site).hostname) && (
        <p class="caution">
          These links work on this computer only. To let phones in, start the server with{" "}
          <code>turnlog serve --host 0.0.0.0</code>, open the link that it prints, and invite from there.
        </p>
      )}
      {invited && site ? (
        <Invitation site={site} invited={invited} onDone={() => setInvited(undefined)} />
      ) : (
        <Inviting
          onInvited={(answer) => {
            setInvited(answer);
            askAgain();
          }}
        />
      )}
      {guests.length > 0 && (
        <ul class="lines" aria-label="Invited">
          {guests.map((guest) => (
            <Guest key={guest.id} guest={guest} onChange={askAgain} />
          ))}
        </ul>
      )}
    </Dialog>
  );
}
