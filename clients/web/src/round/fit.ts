import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const HALVINGS = 6;

function fit(pane: HTMLElement, smallest: number) {
  const fitsAt = (scale: number) => {
    pane.style.setProperty("--fit", `${scale}`);
    return pane.scrollHeight <= pane.clientHeight;
  };
  if (fitsAt(1)) return;
  let [fitting, tooLarge] = [smallest, 1];
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (fitting + tooLarge) / 2;
    if (fitsAt(middle)) fitting = middle;
    else tooLarge = middle;
  }
  fitsAt(fitting);
}

/** Keeps a pane's `--fit`, by which the styles scale its type, as large as lets it hold all without scrolling. */
export function useFit(within: RefObject<HTMLElement>, selector: string, smallest: number) {
  useLayoutEffect(() => {
    const pane = within.current?.querySelector<HTMLElement>(selector);
    if (!pane) return;
    const refit = () => fit(pane, smallest);
    refit();
    addEventListener("resize", refit);
    return () => removeEventListener("resize", refit);
  });
}
