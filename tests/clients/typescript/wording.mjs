// Prints each view of cases.json as text, and whom each typed name means in it.
import { readFileSync } from "node:fs";

import { fromJson } from "@bufbuild/protobuf";
import { names, text, ViewSchema } from "@turnlog/client";

function named(view, typed) {
  try {
    return names.combatants(view, typed, { standing: true }).map((who) => who.sheet.name);
  } catch (error) {
    if (error instanceof names.UnclearName) return error.message;
    throw error;
  }
}

const answers = JSON.parse(readFileSync("cases.json", "utf8")).map((one) => {
  const view = fromJson(ViewSchema, one.view);
  return [
    text.viewText(view),
    text.viewText(view, { most: 3 }),
    ...one.typed.map((typed) => named(view, typed)),
  ];
});
console.log(JSON.stringify(answers));
