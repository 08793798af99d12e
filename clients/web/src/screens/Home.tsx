import type { Client, EncounterSummary, SystemDescription } from "@turnlog/client";
import type { VNode } from "preact";
import { useCallback, useState } from "preact/hooks";

import { Problem, useAttempt } from "../controls/attempt.js";
import { Dialog, FormDialog } from "../controls/Dialog.js";
import { useAnswer, useGames } from "../live/answer.js";
import { NewFightForm } from "../play/NewFight.js";
import { stage } from "../round/reading.js";
import { linkTo, openEncounter, signOut } from "./address.js";
import { Page } from "./Page.js";
import { sampleFight } from "./sample.js";

const PAGE_SIZE = 6;

function Fights({ client, systems }: { client: Client; systems: SystemDescription[] }) {
  const [pages, setPages] = useState<string[]>([]);
  const [doomed, setDoomed] = useState<EncounterSummary>();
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
          const name = fight.name || fight.encounterId;
          const system = systems.find(({ id }) => id === fight.systemId)?.name ?? fight.systemId;
          const made = new Date(Number(fight.createdMs)).toLocaleString([], {
            dateStyle: "medium",
            timeStyle: "short",
          });
          return (
            <li key={fight.encounterId}>
              <span>
                <a href={linkTo({ encounter: fight.encounterId })}>{name}</a>
                <br />
                <small>{[system, fight.problem || stage(fight), made].join(" · ")}</small>
              </span>
              <a
                class="button quiet"
                aria-label={`Replay ${name}`}
                href={linkTo({ encounter: fight.encounterId, screen: "replay" })}
              >
                Replay
              </a>
              <button
                type="button"
                class="quiet danger"
                aria-label={`Delete ${name}`}
                onClick={() => setDoomed(fight)}
              >
                Delete
              </button>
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
      {doomed && (
        <FormDialog
          title={`Delete ${doomed.name}`}
          action="Delete for good"
          danger
          onClose={() => setDoomed(undefined)}
          onSubmit={() => client.call("deleteEncounter", { encounterId: doomed.encounterId }).then(askAgain)}
        >
          <p>
            Its log and its links are removed, and this cannot be undone. To keep a copy, download the archive
            from its replay first.
          </p>
        </FormDialog>
      )}
    </section>
  );
}

/** The owner's start: past fights, and a new one under any system. */
export function Home({ client }: { client: Client }) {
  const { value: games, error: unreachable } = useGames(client);
  const { systems = [], rulesets = [] } = games ?? {};
  const { attempt, error } = useAttempt();
  const [dialog, setDialog] = useState<VNode>();
  const sample = async ({ id: systemId, rulesetId }: SystemDescription, requestId: string) => {
    const fight = sampleFight(rulesets.find(({ id }) => id === rulesetId));
    const { view } = await client.call("createEncounter", { ...fight, systemId, requestId });
    if (view) openEncounter(view.encounterId);
  };
  const setUp = (systemId: string) =>
    setDialog(
      <Dialog title="New fight" onClose={() => setDialog(undefined)}>
        <NewFightForm
          client={client}
          games={{ systems, rulesets }}
          initial={systemId}
          onCreated={(view) => openEncounter(view.encounterId)}
        />
      </Dialog>,
    );
  const leave = (
    <button type="button" class="quiet" onClick={signOut}>
      Sign out
    </button>
  );
  return (
    <Page title="turnlog" online={!unreachable} links={leave}>
      <div class="home-page">
        <Fights client={client} systems={systems} />
        <section aria-label="Start a fight">
          <h2>Start a fight</h2>
          <p>Pick how your table takes turns. A sample fight is ready to play at once.</p>
          <Problem error={error} />
          <ul class="systems">
            {systems.map((system) => (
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
          <p>
            To bring back a fight from its archive, run <code>turnlog import FILE</code> on the server's
            computer, and reload this page.
          </p>
        </section>
      </div>
      {dialog}
    </Page>
  );
}
