/** Keeps a fight in order without opening it. */
import { type Client, command } from "@turnlog/client";

import { Problem } from "../controls/attempt.js";
import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, Select } from "../controls/fields.js";
import { useCampaignList } from "./Campaigns.js";
import { Confirm } from "./Confirm.js";
import { RowMenu } from "./RowMenu.js";

interface Props {
  client: Client;
  fight: { encounterId: string; name: string };
  /** True for a fight that has no campaign. */
  alone?: boolean;
  onChange?: () => void;
}

function MoveDialog({ client, fight, onChange, onClose }: Props & { onClose: () => void }) {
  const { value: campaigns, error } = useCampaignList(client);
  const move = async (entries: Entries) => {
    const request = { campaignId: entries.text("campaign"), adoptCharacters: entries.flag("characters") };
    await client.call("moveEncounter", { ...request, encounterId: fight.encounterId });
    onChange?.();
  };
  return (
    <FormDialog
      title={`Move ${fight.name}`}
      action="Move for good"
      disabled={!campaigns?.length}
      onClose={onClose}
      onSubmit={move}
    >
      <Problem error={error} />
      {campaigns?.length === 0 && <p>You have no campaign yet. Make one first, with New campaign.</p>}
      {!!campaigns?.length && (
        <>
          <Select
            label="Into"
            name="campaign"
            help="Once it has started, the campaign's members can see it. It cannot be moved out again."
            choices={campaigns.map(({ campaignId: id, name: label }) => ({ id, label }))}
          />
          <Check
            label="Its player characters join the party"
            name="characters"
            help="As they now stand, unless the party has someone of that name."
            initial
          />
        </>
      )}
    </FormDialog>
  );
}

export function FightMenu(props: Props) {
  const { client, fight, alone = false, onChange } = props;
  const { encounterId, name } = fight;
  const rename = (entries: Entries, requestId: string) => {
    const commands = [command("configure", { name: entries.text("name") })];
    return client.call("submit", { requestId, encounterId, commands, brief: true }).then(onChange);
  };
  const copy = (entries: Entries, requestId: string) =>
    client
      .call("forkEncounter", { requestId, encounterId, name: entries.text("name"), copy: true })
      .then(onChange);
  return (
    <RowMenu
      name={name}
      items={[
        {
          label: "Rename",
          run: (close) => (
            <FormDialog title={`Rename ${name}`} action="Rename" onClose={close} onSubmit={rename}>
              <Input label="Name" name="name" initial={name} required autofocus />
            </FormDialog>
          ),
        },
        {
          label: "Copy",
          run: (close) => (
            <FormDialog title={`Copy ${name}`} action="Copy" onClose={close} onSubmit={copy}>
              <p>
                The copy is as this fight was set up{alone || ", without the party"}, and has not started.
              </p>
              <Input label="Name" name="name" initial={`${name} again`} required autofocus />
            </FormDialog>
          ),
        },
        alone && { label: "Move into a campaign", run: (close) => <MoveDialog {...props} onClose={close} /> },
        {
          label: "Delete",
          danger: true,
          run: (close) => (
            <Confirm
              title={`Delete ${name}`}
              action="Delete for good"
              onClose={close}
              onConfirm={() => client.call("deleteEncounter", { encounterId }).then(onChange)}
            >
              Its log and its guests' links are removed, and this cannot be undone.{" "}
              {alone || "What its end did to the party stays. "}
              To keep a copy, download the archive from its replay first.
            </Confirm>
          ),
        },
      ]}
    />
  );
}
