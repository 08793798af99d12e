import { newRequestId, TurnlogError } from "@turnlog/client";
import { useRef, useState } from "preact/hooks";

import { inWords } from "./problem.js";

/**
 * Runs one piece of work at a time, and keeps its failure for showing.
 *
 * The work gets the same request id until the server has answered, so a second try never does it twice.
 */
export function useAttempt(initialError?: Error) {
  const [error, setError] = useState(initialError);
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  const unansweredId = useRef<string>();
  const attempt = (work: (requestId: string) => unknown) => {
    if (running.current) return;
    const requestId = unansweredId.current ?? newRequestId();
    unansweredId.current = undefined;
    running.current = true;
    setBusy(true);
    setError(undefined);
    Promise.resolve(requestId)
      .then(work)
      .catch((failure: Error) => {
        if (failure instanceof TurnlogError && failure.transient) unansweredId.current = requestId;
        setError(failure);
      })
      .finally(() => {
        running.current = false;
        setBusy(false);
      });
  };
  return { attempt, busy, error };
}

export function Problem({ error }: { error?: Error }) {
  return error ? (
    <p class="problem" role="alert">
      {inWords(error)}
    </p>
  ) : null;
}
