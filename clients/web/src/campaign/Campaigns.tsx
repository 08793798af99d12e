/** An account's campaigns, and the two ways to get another. */
import type { CampaignSummary, Client, ListSystemsResponse } from "@turnlog/client";
import { useCallback, useState } from "preact/hooks";

import { Problem, useAttempt } from "../controls/attempt.js";
import { Dialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check } from "../controls/fields.js";
import { type Answer, useAnswer } from "../live/answer.js";
import { type Game, GameForm } from "../play/NewFight.js";
import { linkTo, openCampaign, openEncounter } from "../screens/address.js";
import { sampleCampaign } from "../screens/sample.js";

const SHOWN_AT_FIRST = 6;
const MAX_MIB = 32;

interface Props {
  client: Client;
  games: Pick<ListSystemsResponse, "systems" | "rulesets">;
}

/** All of them, newest first. */
export function useCampaignList(client: Client): Answer<CampaignSummary[]> {
  return useAnswer(
    useCallback(
      async (signal) => {
        const all: CampaignSummary[] = [];
        let pageToken = "";
        do {
          const page = await client.call("listCampaigns", { pageSize: 500, pageToken }, { signal });
          all.push(...page.campaigns);
          pageToken = page.nextPageToken;
        } while (pageToken);
        return all;
      },
      [client],
    ),
  );
}

function NewCampaignDialog({ client, games, onClose }: Props & { onClose: () => void }) {
  const make = async (game: Game, entries: Entries) => {
    const ruleset = games.rulesets.find(({ id }) => id === game.rulesetId);
    const sample = entries.flag("sample") ? sampleCampaign(ruleset) : undefined;
    const { campaign } = await client.call("createCampaign", { ...game, commands: sample?.commands });
    const campaignId = campaign?.campaignId ?? "";
    for (const fight of sample?.fights ?? []) {
      await client.call("createEncounter", {
        ...fight,
        campaignId,
        requestId: `${game.requestId} ${fight.name}`,
      });
    }
    openCampaign(campaignId);
  };
  return (
    <Dialog title="New campaign" onClose={onClose}>
      <GameForm games={games} action="Create the campaign" example="The long road" onSubmit={make}>
        <Check label="Begin with a sample party and two prepared fights" name="sample" />
      </GameForm>
    </Dialog>
  );
}

export function Campaigns({ client, games, list }: Props & { list: Answer<CampaignSummary[]> }) {
  const { value: campaigns = [], error } = list;
  const [making, setMaking] = useState(false);
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  return (
    <section aria-label="Campaigns">
      <div class="heading">
        <h2>Campaigns</h2>
        <button type="button" disabled={!games.systems.length} onClick={() => setMaking(true)}>
          New campaign
        </button>
      </div>
      <Problem error={error} />
      {campaigns.length ? (
        <ul class="systems">
          {campaigns.slice(0, shown).map(({ campaignId, name, systemId, problem }) => (
            <li key={campaignId}>
              <a class="card campaign-card" href={linkTo({ campaign: campaignId })}>
                <h3>{name || campaignId}</h3>
                <small>{problem || games.systems.find(({ id }) => id === systemId)?.name}</small>
              </a>
            </li>
          ))}
        </ul>
      ) : (
        <p>A campaign keeps the party, its wounds and each player's link from one fight to the next.</p>
      )}
      {campaigns.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(Infinity)}>
          Show all {campaigns.length}
        </button>
      )}
      {making && <NewCampaignDialog client={client} games={games} onClose={() => setMaking(false)} />}
    </section>
  );
}

export function ImportButton({ client }: { client: Client }) {
  const { attempt, busy, error } = useAttempt();
  const take = async (file: File, requestId: string) => {
    if (file.size > MAX_MIB * 2 ** 20) {
      throw new Error(
        `The page takes archives of up to ${MAX_MIB} MiB. For this one, run: turnlog import FILE`,
      );
    }
    const data = new Uint8Array(await file.arrayBuffer());
    const { encounterId, campaign } = await client.call("importArchive", { requestId, data });
    (campaign ? openCampaign : openEncounter)(encounterId);
  };
  return (
    <>
      <div class="row">
        <label class="button file">
          Import an archive
          <input
            type="file"
            class="spoken"
            disabled={busy}
            onChange={({ currentTarget }) => {
              const file = currentTarget.files?.[0];
              // Otherwise the same file could not be chosen again after a refusal.
              currentTarget.value = "";
              if (file) attempt((requestId) => take(file, requestId));
            }}
          />
        </label>
        {busy && <span role="status">Checking and importing…</span>}
      </div>
      <Problem error={error} />
    </>
  );
}
