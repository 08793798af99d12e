import type { View } from "@turnlog/client";
import { useEffect, useRef, useState } from "preact/hooks";

const TICK_MS = 250;

/** How far this device's clock is ahead of the server's, judged by the turns that were seen to begin. */
function useClockLead(beganMs: number): number {
  const seen = useRef({ beganMs, lead: Infinity });
  if (beganMs && beganMs !== seen.current.beganMs) {
    seen.current = { beganMs, lead: Math.min(seen.current.lead, Date.now() - beganMs) };
  }
  return Number.isFinite(seen.current.lead) ? seen.current.lead : 0;
}

/** Counts the active turn down, where the table has a turn clock. */
export function Clock({ view }: { view: View }) {
  const allowed = view.settings?.turnSeconds ?? 0;
  const beganMs = Number(view.turnBeganMs);
  const lead = useClockLead(beganMs);
  const running = allowed > 0 && beganMs > 0;
  const secondsLeft = () => {
    const passed = Math.floor((Date.now() - lead - beganMs) / 1000);
    return Math.min(allowed, Math.max(0, allowed - passed));
  };
  const [, redraw] = useState(0);
  useEffect(() => {
    if (!running) return;
    const timer = setInterval(() => redraw(secondsLeft()), TICK_MS);
    return () => clearInterval(timer);
  });
  if (!running) return null;
  const left = secondsLeft();
  return (
    <span class={left ? "clock" : "clock over"} role="timer" aria-label="Time left in this turn">
      {Math.floor(left / 60)}:{String(left % 60).padStart(2, "0")}
    </span>
  );
}
