import type { Client, CommandInit, Rolled, View } from "@turnlog/client";
import { useState } from "preact/hooks";

import { useOutbox } from "./outbox.js";

// These are shown with their dice as a result, which stays.
const RESULTS = new Set(["judged", "damaged", "healed"]);

/** Sends commands, and shows their outcome without waiting for the stream to bring it. */
export function useSending(client: Client, watched: View) {
  const outbox = useOutbox(client, watched.encounterId);
  const [answered, setAnswered] = useState<View>();
  const [rolls, setRolls] = useState<Rolled[]>([]);
  const [refusal, setRefusal] = useState<Error>();

  const ahead = answered?.encounterId === watched.encounterId && answered.revision > watched.revision;
  if (answered && !ahead) setAnswered(undefined);

  const send = async (commands: CommandInit[]) => {
    if (!outbox.unsent.length) setRefusal(undefined);
    const { view, events } = await outbox.submit(commands);
    setAnswered((last) => (last && view && last.revision > view.revision ? last : view));
    const rolled = events.flatMap(({ event }) => (event?.kind.case === "rolled" ? event.kind.value : []));
    const hasResult = events.some(({ event }) => RESULTS.has(event?.kind.case ?? ""));
    setRolls(hasResult ? [] : rolled.filter(({ roll }) => roll?.dice.length));
  };
  return { view: ahead ? answered : watched, outbox, send, rolls, refusal, setRefusal };
}
