import type { CampaignSummary, Client, ListSystemsResponse, SystemDescription } from "@turnlog/client";
import type { VNode } from "preact";
import { useCallback, useEffect, useState } from "preact/hooks";

import { Accounts } from "../campaign/Accounts.js";
import { Campaigns, ImportButton, useCampaignList } from "../campaign/Campaigns.js";
import { FightMenu } from "../campaign/FightMenu.js";
import { dayAndTime } from "../campaign/reading.js";
import { Problem, useAttempt } from "../controls/attempt.js";
import { Dialog } from "../controls/Dialog.js";
import { useAnswer, useGames } from "../live/answer.js";
import { NewFightForm } from "../play/NewFight.js";
import { stage } from "../round/reading.js";
import { linkTo, openEncounter } from "./address.js";
import { type HeldLink, OWNER_KEY, update, useHeldLinks } from "./device.js";
import { LinkList, SignOut } from "./Links.js";
import { Page } from "./Page.js";
import { sampleFight } from "./sample.js";

const PAGE_SIZE = 6;

interface Props {
  client: Client;
  games: Pick<ListSystemsResponse, "systems" | "rulesets">;
}

function Fights({ client, games, campaigns }: Props & { campaigns?: CampaignSummary[] }) {
  const [pages, setPages] = useState<string[]>([]);
  const pageToken = pages.at(-1);
  const {
    value: page,
    error,
    askAgain,
  } = useAnswer(
    useCallback(
      (signal) => client.call("listEncounters", { pageSize: PAGE_SIZE, pageToken }, { signal }),
      [client, pageToken],
    ),
  );
  if (!page || (!page.encounters.length && !pageToken)) return <Problem error={error} />;
  return (
    <section aria-label="Your fights">
      <h2>Your fights</h2>
      <ul class="lines card">
        {page.encounters.map((fight) => {
          const { encounterId, campaignId: campaign } = fight;
          const name = fight.name || encounterId;
          const system = games.systems.find(({ id }) => id === fight.systemId)?.name ?? fight.systemId;
          const facts = [
            system,
            fight.problem || stage(fight),
            campaigns?.find(({ campaignId }) => campaignId === campaign)?.name,
            dayAndTime(fight.createdMs),
          ];
          return (
            <li key={encounterId}>
              <span>
                <a href={linkTo({ campaign, encounter: encounterId })}>{name}</a>
                <br />
                <small>{facts.filter(Boolean).join(" · ")}</small>
              </span>
              <a
                class="button quiet"
                aria-label={`Replay ${name}`}
                href={linkTo({ campaign, encounter: encounterId, screen: "replay" })}
              >
                Replay
              </a>
              <FightMenu
                client={client}
                fight={{ encounterId, name }}
                alone={!campaign}
                onChange={askAgain}
              />
            </li>
          );
        })}
      </ul>
      <div class="row">
        {pageToken && (
          <button type="button" onClick={() => setPages(pages.slice(0, -1))}>
            Newer
          </button>
        )}
        {page.nextPageToken && (
          <button type="button" onClick={() => setPages([...pages, page.nextPageToken])}>
            Older
          </button>
        )}
      </div>
    </section>
  );
}

function Systems({ client, games }: Props) {
  const { attempt, error } = useAttempt();
  const [dialog, setDialog] = useState<VNode>();
  const sample = async ({ id: systemId, rulesetId }: SystemDescription, requestId: string) => {
    const fight = sampleFight(games.rulesets.find(({ id }) => id === rulesetId));
    const { view } = await client.call("createEncounter", { ...fight, systemId, requestId });
    if (view) openEncounter(view.encounterId);
  };
  const setUp = (systemId: string) =>
    setDialog(
      <Dialog title="New fight" onClose={() => setDialog(undefined)}>
        <NewFightForm
          client={client}
          games={games}
          initial={systemId}
          onCreated={(view) => openEncounter(view.encounterId)}
        />
      </Dialog>,
    );
  return (
    <section aria-label="Start a fight">
      <h2>Start a fight</h2>
      <p>Pick how your table takes turns. A sample fight is ready to play at once.</p>
      <Problem error={error} />
      <ul class="systems">
        {games.systems.map((system) => (
          <li key={system.id} class="card">
            <h3>{system.name}</h3>
            <p>{system.summary}</p>
            <div class="row" role="group" aria-label={system.name}>
              <button type="button" class="primary" onClick={() => setUp(system.id)}>
                New fight
              </button>
              <button type="button" onClick={() => attempt((requestId) => sample(system, requestId))}>
                Play a sample
              </button>
            </div>
          </li>
        ))}
      </ul>
      {dialog}
    </section>
  );
}

/** An account's start: its campaigns and fights, and a new one under any system. */
export function Home({ client, link: { key, name } }: { client: Client; link: HeldLink }) {
  const { value: games = { systems: [], rulesets: [] }, error: unreachable } = useGames(client);
  const campaigns = useCampaignList(client);
  const others = useHeldLinks().filter((other) => other.key !== key && !other.refused);
  const owner = key === OWNER_KEY;
  useEffect(() => update(key, { campaignId: "" }), [key]);
  return (
    <Page title="turnlog" subtitle={owner ? "" : name} online={!unreachable} links={<SignOut />}>
      <div class="home-page">
        <Campaigns client={client} games={games} list={campaigns} />
        {others.length > 0 && (
          <section aria-label="Also on this device">
            <h2>Also on this device</h2>
            <div class="card flat">
              <LinkList links={others} />
            </div>
          </section>
        )}
        <Fights client={client} games={games} campaigns={campaigns.value} />
        <Systems client={client} games={games} />
        <section aria-label="From an archive">
          <h2>From an archive</h2>
          <p>
            Bring back a fight or a whole campaign from the archive that its game master downloaded. Its
            players need new links.
          </p>
          <ImportButton client={client} />
        </section>
        <Accounts client={client} owner={owner} />
      </div>
    </Page>
  );
}
