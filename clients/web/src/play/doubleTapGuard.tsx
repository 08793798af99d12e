/** A button's effect puts something else under the finger, where a second tap would land. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Long enough for the second half of a double click. */
export const DOUBLE_CLICK_MS = 400;
/** Long enough for someone who doubts that the first tap was felt. */
export const SECOND_TAP_MS = 750;

interface Spot {
  x: number;
  y: number;
}

/** It takes the taps on one spot, and shows as a faint ring. */
function DoubleTapGuard({ x, y }: Spot) {
  const ref = useRef<HTMLSpanElement>(null);
  // In a tabletop's window, a fixed position need not count from the screen's corner.
  useLayoutEffect(() => {
    const guard = ref.current;
    if (!guard) return;
    guard.style.translate = "";
    const { left, top, width, height } = guard.getBoundingClientRect();
    guard.style.translate = `${x - left - width / 2}px ${y - top - height / 2}px`;
  }, [x, y]);
  return <span ref={ref} class="double-tap-guard" onMouseDown={(event) => event.preventDefault()} />;
}

/** `raise` covers the spot of the last tap for a moment. `listeners` go on an element around all buttons. */
export function useDoubleTapGuard() {
  const tapped = useRef<Spot>();
  const holds = useRef(0);
  const [covered, setCovered] = useState<Spot>();
  const raise = (ms: number) => {
    setCovered(tapped.current);
    holds.current++;
    setTimeout(() => --holds.current || setCovered(undefined), ms);
  };
  const listeners = {
    onClickCapture: ({ detail, clientX: x, clientY: y }: MouseEvent) => {
      tapped.current = detail ? { x, y } : undefined;
    },
    onKeyDownCapture: () => (tapped.current = undefined),
  };
  return { guard: covered && <DoubleTapGuard {...covered} />, raise, listeners };
}
