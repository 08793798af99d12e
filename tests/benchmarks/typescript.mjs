// Times one call of the TypeScript client on Node, and prints the median in milliseconds.
import { fromJsonString } from "../../clients/node_modules/@bufbuild/protobuf/dist/esm/index.js";
import { Client, EncounterService } from "../../clients/typescript/dist/index.js";

const [url, rpc, json, times] = process.argv.slice(2);
const client = new Client({ url, token: process.env.TURNLOG_TOKEN });
const { localName, input } = EncounterService.methods.find(({ name }) => name === rpc);
const request = fromJsonString(input, json);
// The client then makes a new one for each call.
if (request.requestId) request.requestId = "";

await client.call("getCaller", {});
const taken = [];
while (taken.length < times) {
  const start = performance.now();
  await (rpc === "ExportEncounter" ? client.export(request) : client.call(localName, request));
  taken.push(performance.now() - start);
}
console.log(taken.sort((a, b) => a - b)[Math.floor(times / 2)]);
