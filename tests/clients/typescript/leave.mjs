// Leaves a watch after a garbage collection. The process must then end by itself.
import { setTimeout } from "node:timers/promises";

import { Client } from "@turnlog/client";

const [url, token] = process.argv.slice(2);
const client = new Client({ url, token });
const { view } = await client.call("createEncounter", { systemId: "dnd5e" });
for await (const { revision } of client.watchTurnOrder(view.encounterId)) {
  await setTimeout(10);
  globalThis.gc();
  console.log(revision);
  break;
}
