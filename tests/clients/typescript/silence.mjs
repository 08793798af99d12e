// A stream that stays silent is opened again, without repeating a view; and a dead address is reported.
import { Client, command } from "@turnlog/client";

const [url, token, deadUrl] = process.argv.slice(2);
const owner = new Client({ url, token });
const { view } = await owner.call("createEncounter", { systemId: "dnd5e" });

let breaks = 0;
const onConnection = (online) => {
  if (!online && seen.length && ++breaks === 2)
    owner.submit(view.encounterId, command("addNote", { text: "Hi" }));
};
const seen = [];
const impatient = new Client({ url, token, silenceMs: 500 });
for await (const { revision } of impatient.watchTurnOrder(view.encounterId, { onConnection })) {
  if (seen.push(revision) === 2) break;
}

const lost = new Client({ url: deadUrl, token, retryMs: 0 });
const { message } = await lost
  .watchTurnOrder(view.encounterId)
  .next()
  .catch((error) => error);
console.log(JSON.stringify({ seen, message }));
