/** What a TV and an overlay show of a campaign. */
import type { CampaignView, Client, View } from "@turnlog/client";

import { healthOf, nameOf } from "../round/reading.js";
import { Member } from "../round/Sides.js";
import { Token } from "../round/Token.js";
import { QrCode, useLink } from "./Handover.js";

interface Props {
  campaign: CampaignView;
  party: View;
}

export function JoinCode({ client, code }: { client: Client; code: string }) {
  const link = useLink(client, { join: code });
  if (!link) return null;
  return (
    <aside class="card join-code" aria-label="Join">
      <QrCode text={link} />
      <h2>Scan to join</h2>
    </aside>
  );
}

export function PartyDisplay({ client, campaign, party }: Props & { client: Client }) {
  const present = party.combatants.filter(({ id }) => !campaign.absentIds.includes(id));
  return (
    <div class="party-display" data-campaign-revision={party.revision}>
      <section class="card" aria-label="Party">
        <p class="eyebrow">Between fights</p>
        <h2>{campaign.name}</h2>
        <ul>
          {present.map((who) => (
            <Member key={who.id} view={party} who={who} />
          ))}
        </ul>
      </section>
      {campaign.joinCode && <JoinCode client={client} code={campaign.joinCode} />}
    </div>
  );
}

/** It never has the join code, which is for the room and not for an audience. */
export function PartyOverlay({ campaign, party, online }: Props & { online: boolean }) {
  return (
    <main class="overlay" data-campaign-revision={party.revision}>
      <h1>
        {campaign.name}
        {!online && <small>offline</small>}
      </h1>
      <ol>
        {party.combatants.map(
          (who) =>
            !campaign.absentIds.includes(who.id) && (
              <li key={who.id}>
                <Token view={party} who={who} />
                <span>
                  <b>{nameOf(who)}</b>
                  <small>{healthOf(who)}</small>
                </span>
              </li>
            ),
        )}
      </ol>
    </main>
  );
}
