import { type Client, type ListSystemsResponse, TurnlogError } from "@turnlog/client";
import { useCallback, useEffect, useState } from "preact/hooks";

export interface Answer<T> {
  /** The latest answer. It stays while the next is awaited. */
  value?: T;
  error?: Error;
  askAgain: () => void;
}

/** Asks whenever `ask` changes, and goes on asking while the server is out of reach. */
export function useAnswer<T>(ask: (signal: AbortSignal) => Promise<T>): Answer<T> {
  const [answer, setAnswer] = useState<{ value?: T; error?: Error }>({});
  const [attempts, setAttempts] = useState(0);
  const askAgain = useCallback(() => setAttempts((count) => count + 1), []);
  useEffect(() => {
    const asking = new AbortController();
    ask(asking.signal).then(
      (value) => asking.signal.aborted || setAnswer({ value }),
      (error: Error) => {
        if (asking.signal.aborted) return;
        setAnswer(({ value }) => ({ value, error }));
        if (error instanceof TurnlogError && error.transient) setTimeout(askAgain, 1000);
      },
    );
    return () => asking.abort();
  }, [ask, attempts, askAgain]);
  return { ...answer, askAgain };
}

/** The descriptions of the systems and the rulesets. */
export function useGames(client: Client): Answer<ListSystemsResponse> {
  return useAnswer(useCallback((signal) => client.call("listSystems", {}, { signal }), [client]));
}

/** What a link for someone else starts with, once the server has said. It has no slash at its end. */
export function usePublicUrl(client: Client): string | undefined {
  const { value } = useAnswer(useCallback((signal) => client.call("getCaller", {}, { signal }), [client]));
  return value && (value.publicUrl || client.url.replace(/\/$/, ""));
}
