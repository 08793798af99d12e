// Follows a campaign through a fight while the test restarts the server, and prints what it sees as JSON lines.
import { Client, command } from "@turnlog/client";

const [url, token] = process.argv.slice(2);
const client = new Client({ url, token, retryMs: 120_000 });
const party = command("addCombatants", { entries: [{ sheet: { name: "Ada", playerCharacter: true } }] });
const { campaignId } = (await client.call("createCampaign", { systemId: "dnd5e", commands: [party] }))
  .campaign;
const { encounterId } = (await client.call("createEncounter", { campaignId })).view;

// The note waits until the stream is back, so that the stream opens with views that were given before.
let broken = false;
const onConnection = (online) => {
  if (online && broken) void client.submit(encounterId, command("addNote", { text: "Back" }));
  broken = !online;
};
const seen = [];
for await (const { campaign, fight } of client.watchCampaign(campaignId, { onConnection })) {
  seen.push(fight ? `fight ${fight.revision}` : campaign.runningId ? "running" : "between fights");
  if (seen.length === 1) await client.submit(encounterId, command("startFight", {}));
  else if (fight?.revision === 2) console.log('"ready"');
  else if (fight?.revision === 3) await client.submit(encounterId, command("endFight", {}));
  else if (campaign && !campaign.runningId) break;
}
console.log(JSON.stringify(seen));
