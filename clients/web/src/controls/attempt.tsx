import { useRef, useState } from "preact/hooks";

/** Runs one piece of work at a time, and keeps its failure for showing. */
export function useAttempt() {
  const [error, setError] = useState<Error>();
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  const attempt = (work: () => unknown) => {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    setError(undefined);
    Promise.resolve()
      .then(work)
      .catch(setError)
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
      {error.message}
    </p>
  ) : null;
}
