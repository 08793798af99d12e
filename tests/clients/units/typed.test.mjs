// What people type or paste into the page.
import assert from "node:assert/strict";
import { test } from "node:test";

import { commaList, faces } from "../../../clients/web/src/controls/entries.ts";
import { readLink } from "../../../clients/web/src/link.ts";

test("faces are parted by whatever a phone's number pad has", () => {
  for (const typed of ["3 5", "3, 5", "3.5", " 3+5 "]) assert.deepEqual(faces(typed), [3, 5]);
  assert.deepEqual(faces(" "), []);
});

test("what is no face is named", () => {
  assert.throws(() => faces("3 five"), /"five" is not a die's face/);
  assert.throws(() => faces(","), /"," is not a die's face/);
});

test("a list has no empty items", () => {
  assert.deepEqual(commaList(" fire,, cold iron ,"), ["fire", "cold iron"]);
});

test("a link gives its server and its secret, and anything else is a bare token", () => {
  const [url, none] = ["https://table.example/", { url: "", token: "", signin: "", join: "" }];
  assert.deepEqual(readLink(` ${url}#token=abc&screen=tv\n`), { ...none, url, token: "abc" });
  assert.deepEqual(readLink(`${url}#signin=once`), { ...none, url, signin: "once" });
  assert.deepEqual(readLink(" abc "), { ...none, token: "abc" });
});
