import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";

import { callToViewer } from "../round/reading.js";
import { useTable } from "./table.js";

/** Keeps "Your turn" in sight of a player who has scrolled away from the top of the stage. */
export function YourTurnButton({ stage }: { stage: RefObject<HTMLElement> }) {
  const call = callToViewer(useTable().view);
  const [inSight, setInSight] = useState(true);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (changes) => setInSight(Boolean(changes.at(-1)?.isIntersecting)),
      {
        threshold: 0.5,
      },
    );
    const headline = stage.current?.querySelector(".headline");
    if (headline) observer.observe(headline);
    return () => observer.disconnect();
  }, [stage]);
  if (!call || inSight) return null;
  return (
    <button type="button" class="your-turn-button primary" onClick={() => stage.current?.scrollIntoView()}>
      {call}
    </button>
  );
}
