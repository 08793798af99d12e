import type { Client, TurnlogError, View } from "@turnlog/client";
import { useEffect, useState } from "preact/hooks";

export interface LiveView {
  /** The latest view. It stays while the server is out of reach. */
  view?: View;
  online: boolean;
  /** Why the watch has ended for good, such as a revoked token. */
  error?: TurnlogError;
}

/** Counts up when a watch should start again. A phone that slept or changed networks holds a dead stream. */
export function useComebacks(): number {
  const [comebacks, setComebacks] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    const comeBack = () => document.hidden || setComebacks((count) => count + 1);
    addEventListener("online", comeBack, listening);
    addEventListener("offline", comeBack, listening);
    document.addEventListener("visibilitychange", comeBack, listening);
    return () => listening.abort();
  }, []);
  return comebacks;
}

/** Follows an encounter through restarts and lost connections. */
export function useLiveView(client: Client, encounterId: string, asSpectator = false): LiveView {
  const [view, setView] = useState<View>();
  const [online, setOnline] = useState(true);
  const [error, setError] = useState<TurnlogError>();
  const comebacks = useComebacks();

  useEffect(() => {
    const watch = new AbortController();
    const options = { signal: watch.signal, onConnection: setOnline, asSpectator };
    const views = client.watchTurnOrder(encounterId, options);
    setError(undefined);
    (async () => {
      for await (const next of views) if (!watch.signal.aborted) setView(next);
    })().catch((thrown: TurnlogError) => watch.signal.aborted || setError(thrown));
    return () => watch.abort();
  }, [client, encounterId, asSpectator, comebacks]);

  return { view: view?.encounterId === encounterId ? view : undefined, online, error };
}
