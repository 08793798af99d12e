import type { Event, Revision } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { isMinor } from "./outcomes.js";

const MOST_LINES = 14;

interface Props {
  revisions: readonly Revision[];
  /** In a replay: the revision shown, and how to go to another. Without it, the transcript follows the end. */
  replay?: { at: number; onSeek: (revision: number) => void };
  /** More to show on the line of an event that stands. */
  extra?: (event: Event) => ComponentChildren;
}

export function Transcript({ revisions, replay, extra }: Props) {
  const [unfolded, setUnfolded] = useState<number>();
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const at = replay?.at;
  useEffect(() => {
    const pane = scroller.current;
    if (!pane) return;
    const follow = () => {
      const current = pane.querySelector<HTMLElement>("[aria-current]");
      if (current) pane.scrollTop = current.offsetTop - pane.clientHeight / 3;
      else if (following.current) pane.scrollTop = pane.scrollHeight;
    };
    // It is also called at once, and when a hidden pane is shown.
    const observer = new ResizeObserver(follow);
    observer.observe(pane);
    return () => observer.disconnect();
  }, [revisions, at]);
  // Lines that change length above the end move the pane, which must not pass for the reader's scrolling.
  useLayoutEffect(() => {
    if (!replay && following.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });

  return (
    <div
      class="scroll"
      ref={scroller}
      tabIndex={0}
      role="group"
      aria-label="What happened"
      onScroll={({ currentTarget: pane }) => {
        following.current = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 60;
      }}
    >
      <ol class="transcript">
        {revisions.map(({ revision, events }) => {
          const told = events.filter(({ text, event }) => text && (replay || !isMinor(event)));
          const undone = events[0]?.undone;
          const cut = replay || revision === unfolded ? 0 : told.length - MOST_LINES;
          return (
            told.length > 0 && (
              <li
                key={revision}
                class={`${undone ? "void" : ""} ${at && revision > at ? "later" : ""}`}
                aria-current={revision === at ? "step" : undefined}
              >
                {replay && (
                  <button
                    type="button"
                    class="quiet"
                    aria-label={`Go to revision ${revision}`}
                    onClick={() => replay.onSeek(revision)}
                  >
                    {revision}
                  </button>
                )}
                <div>
                  {undone && <span class="spoken">Undone: </span>}
                  {cut > 0 && (
                    <button type="button" class="quiet" onClick={() => setUnfolded(revision)}>
                      Show {cut + 1} more lines
                    </button>
                  )}
                  {told.slice(cut > 0 ? cut + 1 : 0).map(({ text, event, overruled }) => (
                    <p key={event?.sequence} data-kind={event?.kind.case}>
                      {overruled ? (
                        <s>{text}</s>
                      ) : (
                        <>
                          {text} {event && !undone && extra?.(event)}
                        </>
                      )}
                    </p>
                  ))}
                </div>
              </li>
            )
          );
        })}
      </ol>
    </div>
  );
}
