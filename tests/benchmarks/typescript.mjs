// Times the TypeScript client on Node, and prints the medians in milliseconds as JSON.
import { Client, command } from "../../clients/typescript/dist/index.js";

const [url, encounterId] = process.argv.slice(2);
const client = new Client({ url, token: process.env.TURNLOG_TOKEN });
const hit = command("damage", { targetIds: ["c0"], amount: { expression: "1d8+3" } });

async function median(task) {
  const taken = [];
  for (let run = 0; run < 41; run++) {
    const start = performance.now();
    await task();
    taken.push(performance.now() - start);
  }
  return taken.sort((a, b) => a - b)[20];
}

const view = await median(() => client.call("getEncounter", { encounterId }));
console.log(JSON.stringify({ view, command: await median(() => client.submit(encounterId, hit)) }));
