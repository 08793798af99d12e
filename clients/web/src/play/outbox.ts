import {
  type Client,
  type CommandInit,
  newRequestId,
  type SubmitResponse,
  TurnlogError,
} from "@turnlog/client";
import { useRef, useState } from "preact/hooks";

// After so long without an answer, the table is told why.
const QUIET_RETRY_MS = 2000;
const STOPPED = "Sending has stopped. Look in the log to see whether it arrived before you enter it again.";

export interface Unsent {
  commands: CommandInit[];
  answer: Promise<SubmitResponse>;
}

export interface Outbox {
  /** Oldest first. */
  unsent: Unsent[];
  /** Why the oldest has not gone through yet. */
  obstacle?: Error;
  submit: (commands: CommandInit[]) => Promise<SubmitResponse>;
  stop: () => void;
}

/**
 * Sends requests in the order they were made, each under one id until it is answered.
 *
 * The same commands given again meanwhile are the same intent, and share that answer.
 */
export function useOutbox(client: Client, encounterId: string): Outbox {
  const queue = useRef(new Map<string, Unsent>());
  const stopping = useRef(new AbortController());
  const [unsent, setUnsent] = useState<Unsent[]>([]);
  const [obstacle, setObstacle] = useState<Error>();

  const deliver = async (commands: CommandInit[], signal: AbortSignal) => {
    const request = { requestId: newRequestId(), encounterId, commands };
    await Promise.allSettled([...queue.current.values()].map(({ answer }) => answer));
    for (;;) {
      try {
        signal.throwIfAborted();
        return await client.call("submit", request, { signal, retryMs: QUIET_RETRY_MS });
      } catch (error) {
        if (!(error instanceof TurnlogError && error.transient)) throw error;
        setObstacle(error);
      }
    }
  };
  const submit = (commands: CommandInit[]) => {
    const key = JSON.stringify(commands);
    const same = queue.current.get(key);
    if (same) return same.answer;
    const answer = deliver(commands, stopping.current.signal).finally(() => {
      queue.current.delete(key);
      setUnsent([...queue.current.values()]);
      setObstacle(undefined);
    });
    queue.current.set(key, { commands, answer });
    setUnsent([...queue.current.values()]);
    return answer;
  };
  const stop = () => {
    stopping.current.abort(new Error(STOPPED));
    stopping.current = new AbortController();
  };
  return { unsent, obstacle, submit, stop };
}
