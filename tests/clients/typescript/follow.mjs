// Follows a log while the test restarts the server, and prints what it sees as JSON lines.
import { Client, Code, command } from "@turnlog/client";

const [url, token, protocol] = process.argv.slice(2);
const say = (value) => console.log(JSON.stringify(value));
const client = new Client({ url, token, protocol, retryMs: 120_000 });
const { view } = await client.call("createEncounter", { systemId: "dnd5e" });
const note = (text) => client.submit(view.encounterId, command("addNote", { text }));

const refusal = await client.submit(view.encounterId, command("endTurn", { turn: 99 })).catch((e) => e);
say({ name: refusal.name, code: Code[refusal.code], reason: refusal.reason, message: refusal.message });

let sending;
const onConnection = (online) => {
  if (!online) sending ??= note("while it was down").then(() => note("after"));
};
const seen = [];
for await (const { revision } of client.watchEvents(view.encounterId, { onConnection })) {
  seen.push(revision);
  if (revision === 1) await note("before");
  if (revision === 2) say("ready");
  if (revision === 4) break;
}
await sending;
say(seen);
