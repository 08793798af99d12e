import { newRequestId } from "@turnlog/client";
import { useEffect, useState } from "preact/hooks";

// HTTP/1.1 gives all tabs together six connections to a host. Streams get three, so that commands get through.
const STREAMING_TABS = 3;

interface Claim {
  tab: string;
  /** When the tab was opened or last used; 0 when it is gone. */
  at: number;
}

/** True while this tab is among the few used last, which may hold a stream to the server at `url`. */
export function useMayStream(url: string): boolean {
  const [may, setMay] = useState(true);
  useEffect(() => {
    const channel = new BroadcastChannel(`turnlog streams ${url}`);
    const mine: Claim = { tab: newRequestId(), at: 0 };
    const ahead = new Set<string>();
    const announce = (at: number) => {
      mine.at = at;
      channel.postMessage(mine);
    };
    const claim = () => {
      ahead.clear();
      setMay(true);
      announce(Date.now());
    };
    const leave = () => announce(0);
    channel.onmessage = ({ data: other }: MessageEvent<Claim>) => {
      if (other.at > mine.at || (other.at === mine.at && other.tab > mine.tab)) ahead.add(other.tab);
      else ahead.delete(other.tab);
      setMay(ahead.size < STREAMING_TABS);
    };
    const listening = new AbortController();
    addEventListener("focus", claim, listening);
    addEventListener("pageshow", claim, listening);
    addEventListener("pagehide", leave, listening);
    claim();
    return () => {
      listening.abort();
      leave();
      channel.close();
    };
  }, [url]);
  return may;
}
