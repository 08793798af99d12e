import { command } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Dialog } from "../controls/Dialog.js";
import { InviteDialog } from "../dialogs/InviteDialog.js";
import { useTable } from "../play/table.js";
import { LinkToCopy, LocalOnly, QrCode, useLink } from "./Handover.js";
import { useCampaign } from "./live.js";
import { Panel } from "./Panel.js";
import { partOf, Person } from "./Person.js";
import { Newcomers } from "./Questions.js";
import { runsIt } from "./reading.js";

function JoinCodeDialog() {
  const { client, act, close } = useTable();
  const { joinCode } = useCampaign();
  const link = useLink(client, { join: joinCode });
  return (
    <Dialog title="One code for everyone" onClose={close}>
      <LocalOnly link={link} />
      <Newcomers />
      {joinCode && link ? (
        <>
          <QrCode text={link} />
          <LinkToCopy label="Link for newcomers" link={link} />
          <small>
            The TV shows it too. Whoever scans it can ask for a character, and sees nothing more until you let
            them in.
          </small>
          <button
            type="button"
            onClick={() => {
              act(command("setJoining", { open: false }));
              close();
            }}
          >
            End the code
          </button>
        </>
      ) : (
        <p role="status">There is no code just now.</p>
      )}
    </Dialog>
  );
}

export function People() {
  const { client, view, act, open } = useTable();
  const campaign = useCampaign();
  const [all, setAll] = useState(false);
  const members = campaign.members.filter(({ waiting }) => !waiting);
  const revoked = members.filter((member) => member.revoked).length;
  if (!runsIt(campaign)) {
    return (
      <Panel title="People">
        <ul class="lines">
          {members.map((member) => (
            <li key={member.id}>
              <span>
                <b>{member.name}</b> <small>{partOf(view, member)}</small>
              </span>
            </li>
          ))}
        </ul>
      </Panel>
    );
  }
  const showCode = () => {
    if (!campaign.joinCode) act(command("setJoining", { open: true }));
    open(<JoinCodeDialog />);
  };
  const tools = (
    <>
      <button type="button" onClick={() => open(<InviteDialog />)}>
        Invite
      </button>
      <button type="button" onClick={showCode}>
        {campaign.joinCode ? "Code is showing" : "Show a code"}
      </button>
    </>
  );
  return (
    <Panel title="People" tools={tools}>
      {!members.length && (
        <p class="hint">
          Each player and each screen gets one link, which follows the group into every fight.
        </p>
      )}
      <ul class="lines">
        {members.map(
          (member) =>
            (all || !member.revoked) && (
              <Person key={member.id} client={client} view={view} person={member} />
            ),
        )}
      </ul>
      {revoked > 0 && !all && (
        <button type="button" class="quiet" onClick={() => setAll(true)}>
          Show {revoked} revoked
        </button>
      )}
    </Panel>
  );
}
