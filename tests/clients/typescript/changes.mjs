// Applies each change in changes.json to its view, and prints the results.
import { readFileSync } from "node:fs";

import { fromJson, toJson } from "@bufbuild/protobuf";
import { applyChange, ViewChangeSchema, ViewSchema } from "@turnlog/client";

const rebuilt = JSON.parse(readFileSync("changes.json", "utf8")).map(([first, ...changes]) => {
  const views = [fromJson(ViewSchema, first)];
  for (const change of changes) views.push(applyChange(views.at(-1), fromJson(ViewChangeSchema, change)));
  return views.map((view) => toJson(ViewSchema, view));
});
console.log(JSON.stringify(rebuilt));
