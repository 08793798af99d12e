// A tabletop is given one start and one end for each real turn.
import assert from "node:assert/strict";
import { test } from "node:test";

import { create, EventSchema } from "@turnlog/client";

import { Turns } from "../../../clients/tabletop/src/turns.ts";

const opened = (round) => ({ case: "roundOpened", value: { round } });
const began = (combatantId, extra) => ({ case: "turnBegan", value: { places: [{ combatantId, extra }] } });
const ended = (id, putOff) => ({ case: "turnEnded", value: { combatantIds: [id], putOff } });
const delayed = (id) => ({ case: "turnDelayed", value: { combatantIds: [id] } });
const undone = (restores) => ({ case: "undone", value: { restores } });
const START = [opened(1), began("ada")];
const SIGNS = { turnStart: "+", turnEnd: "-" };

/** Such as "+ada -ada". Each item of `log` is the events of a revision, and the first is revision 1. */
async function given(log, { after, foundAt = 0 } = { after: 0 }) {
  let round = 0;
  const revisions = log.map((kinds, index) => ({
    events: kinds.map((kind) => {
      if (kind.case === "roundOpened") round = kind.value.round;
      return { event: create(EventSchema, { kind, round, revision: index + 1 }) };
    }),
  }));
  // A page holds two revisions, so that most logs take several.
  const call = async (_, { afterRevision }) => ({
    revisions: revisions.slice(afterRevision, afterRevision + 2),
    nextAfterRevision: afterRevision + 2 < log.length ? afterRevision + 2 : 0,
    revision: log.length,
  });
  const events = await new Turns({ call }, { revision: foundAt, round }).since(after, {
    revision: log.length,
  });
  return events.flatMap(({ kind, combatantId }) => (SIGNS[kind] ? SIGNS[kind] + combatantId : [])).join(" ");
}

test("a second turn in a round is a turn of its own", async () => {
  const log = [START, [ended("ada"), began("bo")], [ended("bo"), began("ada")], [ended("ada")]];
  assert.equal(await given(log), "+ada -ada +bo -bo +ada -ada");
});

test("a legendary action is no turn", async () => {
  const log = [START, [ended("ada"), began("orc", true)], [ended("orc"), began("orc")]];
  assert.equal(await given(log), "+ada -ada +orc");
});

test("a turn that is delayed or put off goes on later", async () => {
  for (const pause of [delayed("ada"), ended("ada", true)]) {
    const log = [START, [pause, began("bo")], [ended("bo"), began("ada")], [ended("ada")]];
    assert.equal(await given(log), "+ada +bo -bo -ada");
  }
});

test("a turn that is never taken up again ends with its round or its fight", async () => {
  const log = [START, [delayed("ada"), began("bo")]];
  assert.equal(await given([...log, [ended("bo"), opened(2), began("ada")]]), "+ada +bo -bo -ada +ada");
  assert.equal(await given([...log, [{ case: "fightEnded", value: {} }]]), "+ada +bo -ada -bo");
});

test("a turn that is played again after an undo is the same turn", async () => {
  const next = [ended("ada"), began("bo")];
  assert.equal(await given([START, next, [undone(1)], next, [ended("bo")]]), "+ada -ada +bo -bo");
});

test("a browser makes up what it missed, and one that is new begins with the turn under way", async () => {
  const log = [START, [ended("ada"), began("bo")], [ended("bo"), began("orc")]];
  assert.equal(await given(log, { after: 1, foundAt: 3 }), "-ada +bo -bo +orc");
  assert.equal(await given(log, { foundAt: 2 }), "+bo -bo +orc");
});
