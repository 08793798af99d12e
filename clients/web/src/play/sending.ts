import type { Client, CommandInit, Rolled, SubmitResponse, View } from "@turnlog/client";
import { useState } from "preact/hooks";

import { isMinor } from "../round/outcomes.js";
import { useOutbox } from "./outbox.js";

// These are shown with their dice as a result, which stays.
const RESULTS = new Set(["judged", "damaged", "healed"]);

/** What the sender is shown of an answer, for a moment. */
export interface ToastContent {
  /** Each with what the system made of it, such as the card that it stands for. */
  rolls: { rolled: Rolled; ruling?: string }[];
  /** "Undone" or "Redone", with the log's lines that it concerns. */
  heading?: string;
  lines: string[];
}

function toastFor({ events, undoneEvents }: SubmitResponse): ToastContent {
  const kinds = events.map(({ event }) => event?.kind.case ?? "");
  if (kinds.includes("undone") || kinds.includes("redone")) {
    const told = undoneEvents.filter(({ text }) => text);
    const major = told.filter(({ event }) => !isMinor(event));
    const lines = (major.length ? major : told).map(({ text }) => text);
    return { rolls: [], heading: kinds.includes("undone") ? "Undone" : "Redone", lines };
  }
  const rolls = events.flatMap(({ event }, index) => {
    if (event?.kind.case !== "rolled" || !event.kind.value.roll?.dice.length) return [];
    const [rolled, next] = [event.kind.value, events[index + 1]?.event?.kind];
    const about =
      next?.case === "ruled" && next.value.combatantIds.some((id) => rolled.combatantIds.includes(id));
    return { rolled, ruling: about ? next.value.text : undefined };
  });
  const hasResult = kinds.some((kind) => RESULTS.has(kind));
  return { rolls: hasResult ? [] : rolls, lines: [] };
}

/** Sends commands, and shows their outcome without waiting for the stream to bring it. */
export function useSending(client: Client, watched: View) {
  const outbox = useOutbox(client, watched.encounterId);
  const [answered, setAnswered] = useState<View>();
  const [toast, setToast] = useState<ToastContent>();
  const [refusal, setRefusal] = useState<Error>();

  const ahead = answered?.encounterId === watched.encounterId && answered.revision > watched.revision;
  if (answered && !ahead) setAnswered(undefined);

  const send = async (commands: CommandInit[]) => {
    if (!outbox.unsent.length) setRefusal(undefined);
    const answer = await outbox.submit(commands);
    const { view } = answer;
    setAnswered((last) => (last && view && last.revision > view.revision ? last : view));
    setToast(toastFor(answer));
  };
  return { view: ahead ? answered : watched, outbox, send, toast, refusal, setRefusal };
}
