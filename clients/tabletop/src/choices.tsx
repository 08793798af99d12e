import {
  type CampaignSummary,
  type Client,
  type EncounterSummary,
  Phase,
  type SystemDescription,
} from "@turnlog/client";
import { NewFight } from "@turnlog/web";

import type { CampaignLink, Link } from "./tabletop.js";

/** What an account can link a table to. */
export interface Offer {
  client: Client;
  campaigns: CampaignSummary[];
  encounters: EncounterSummary[];
  systems: SystemDescription[];
}

export async function offerTo(client: Client): Promise<Offer> {
  const [{ campaigns }, { encounters }, { systems }] = await Promise.all([
    client.call("listCampaigns", {}),
    client.call("listEncounters", {}),
    client.call("listSystems", {}),
  ]);
  return {
    client,
    campaigns: campaigns.filter((one) => !one.problem),
    encounters: encounters.filter((one) => one.phase !== Phase.ENDED && !one.problem && !one.campaignId),
    systems,
  };
}

interface Props extends Offer {
  theme?: "dark" | "light";
  singleFights: boolean;
  onChoice: (chosen: Promise<Link | CampaignLink>) => void;
}

export function Choices({ client, campaigns, encounters, systems, theme, singleFights, onChoice }: Props) {
  const { url } = client;
  const choose = (link: Link | CampaignLink) => onChoice(Promise.resolve(link));
  const createCampaign = async (form: HTMLFormElement) => {
    const fields = Object.fromEntries(new FormData(form)) as { name: string; systemId: string };
    return { url, campaignId: (await client.call("createCampaign", fields)).campaign!.campaignId };
  };
  return (
    <>
      <section class="vtt-box">
        <h2>Link a campaign</h2>
        <small>The table then follows it into each fight.</small>
        {campaigns.map(({ campaignId, name, systemId }) => (
          <button key={campaignId} type="button" onClick={() => choose({ url, campaignId })}>
            {name} ({systemId})
          </button>
        ))}
        <details open={!campaigns.length}>
          <summary>New campaign</summary>
          <form
            class="vtt-box"
            onSubmit={(event) => {
              event.preventDefault();
              onChoice(createCampaign(event.currentTarget));
            }}
          >
            <label>
              Title
              <input type="text" name="name" required />
            </label>
            <label>
              System of its fights
              <select name="systemId">
                {systems.map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              </select>
            </label>
            <button type="submit" class="primary">
              Create the campaign
            </button>
          </form>
        </details>
      </section>
      {singleFights && encounters.length > 0 && (
        <section class="vtt-box vtt-fights">
          <h2>Or join a single fight</h2>
          {encounters.map(({ encounterId, name, systemId, round }) => (
            <button key={encounterId} type="button" onClick={() => choose({ url, encounterId })}>
              {name} ({systemId}, {round ? `round ${round}` : "not started"})
            </button>
          ))}
        </section>
      )}
      {singleFights && (
        <>
          <div class="vtt-box">
            <h2>Or start a single fight</h2>
          </div>
          <NewFight
            client={client}
            theme={theme}
            onCreated={({ encounterId }) => choose({ url, encounterId })}
          />
        </>
      )}
    </>
  );
}
