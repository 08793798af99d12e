/** The other game masters whom the owner hosts. Each of them sees only how much of their own quota is used. */
import type { Account, Client } from "@turnlog/client";
import { useCallback, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Dialog, Form, FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Input, NumberInput } from "../controls/fields.js";
import { useAnswer } from "../live/answer.js";
import { Confirm } from "./Confirm.js";
import { Handover, LocalOnly, useLink } from "./Handover.js";
import { NewLink } from "./NewLink.js";
import { RowMenu } from "./RowMenu.js";

interface Props {
  client: Client;
  onChange: () => void;
}

function usage({ used, quota }: Account): string {
  const share = (key: "logs" | "megabytes") =>
    [used, quota].map((one) => one?.[key].toLocaleString("en")).join(" of ");
  return `${share("logs")} fights and campaigns · ${share("megabytes")} MB`;
}

function AccountFields({ account }: { account?: Account }) {
  const help = account ? "" : "Empty gives the usual amount.";
  return (
    <>
      <Input
        label="Name"
        name="name"
        help="Their players can see it."
        initial={account?.name}
        required
        autofocus
      />
      <div class="fields">
        <NumberInput
          label="Most fights and campaigns"
          name="logs"
          help={help}
          min={1}
          initial={account?.quota?.logs}
        />
        <NumberInput
          label="Most megabytes"
          name="megabytes"
          help={help}
          min={1}
          initial={account?.quota?.megabytes}
        />
      </div>
    </>
  );
}

function accountFrom(entries: Entries) {
  const quota = { logs: entries.number("logs"), megabytes: entries.number("megabytes") };
  return { name: entries.text("name"), quota };
}

/** What is left out stays as it is. */
function changesTo(account: Account, entries: Entries) {
  const { name, quota } = accountFrom(entries);
  const edited = (key: keyof typeof quota) => (quota[key] === account.quota?.[key] ? undefined : quota[key]);
  return {
    name: name === account.name ? undefined : name,
    quota: { logs: edited("logs"), megabytes: edited("megabytes") },
  };
}

function NewAccountDialog({ client, onChange, onClose }: Props & { onClose: () => void }) {
  const [made, setMade] = useState<{ token: string; account?: Account }>();
  const make = async (entries: Entries, requestId: string) => {
    setMade(await client.call("createAccount", { ...accountFrom(entries), requestId }));
    onChange();
  };
  return (
    <Dialog title="New account" onClose={onClose}>
      <LocalOnly link={useLink(client, {})} />
      {made ? (
        <Handover client={client} token={made.token} name={made.account?.name} />
      ) : (
        <Form action="Make the account" onSubmit={make}>
          <AccountFields />
        </Form>
      )}
    </Dialog>
  );
}

function AccountRow({ client, account, onChange }: Props & { account: Account }) {
  const { id: accountId, name, revoked } = account;
  const change = async (changes: object) => {
    const { token } = await client.call("updateAccount", { ...changes, accountId });
    onChange();
    return token;
  };
  return (
    <li>
      <span>
        <b>{name}</b> {revoked && <span class="tag mark">revoked</span>}
        <br />
        <small>{usage(account)}</small>
      </span>
      <RowMenu
        name={name}
        items={[
          {
            label: "Name and quota",
            run: (close) => (
              <FormDialog
                title={name}
                action="Save"
                onClose={close}
                onSubmit={(entries) => change(changesTo(account, entries))}
              >
                <AccountFields account={account} />
              </FormDialog>
            ),
          },
          {
            label: "New link",
            run: (close) => (
              <NewLink
                client={client}
                name={name}
                replace={(requestId) => change({ requestId, newToken: true })}
                onClose={close}
              />
            ),
          },
          !revoked && {
            label: "Revoke",
            danger: true,
            run: (close) => (
              <Confirm
                title={`Revoke ${name}`}
                action="Revoke"
                onClose={close}
                onConfirm={() => change({ revoke: true })}
              >
                Their link stops working. What they have stored stays, and their players play on.
              </Confirm>
            ),
          },
        ]}
      />
    </li>
  );
}

export function Accounts({ client, owner }: { client: Client; owner: boolean }) {
  const [making, setMaking] = useState(false);
  const { value, error, askAgain } = useAnswer(
    useCallback((signal) => client.call("listAccounts", {}, { signal }), [client]),
  );
  const accounts = value?.accounts ?? [];
  if (!owner) return accounts[0] ? <p>Your account holds {usage(accounts[0])}.</p> : null;
  return (
    <section aria-label="Other game masters">
      <div class="heading">
        <h2>Other game masters</h2>
        <button type="button" onClick={() => setMaking(true)}>
          New account
        </button>
      </div>
      <p>With an account, someone keeps campaigns and fights of their own here, and sees nobody else's.</p>
      <Problem error={error} />
      {accounts.length > 0 && (
        <ul class="lines card">
          {accounts.map((account) => (
            <AccountRow key={account.id} client={client} account={account} onChange={askAgain} />
          ))}
        </ul>
      )}
      {making && <NewAccountDialog client={client} onChange={askAgain} onClose={() => setMaking(false)} />}
    </section>
  );
}
