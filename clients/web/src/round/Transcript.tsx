import type { Revision } from "@turnlog/client";
import { useEffect, useRef } from "preact/hooks";

// Bookkeeping that the live log leaves to the replay.
const MINOR = new Set(["turnEnded", "seedCommitted", "seedRevealed", "sideSet", "groupSet", "orderSettled"]);
const MOST_LINES = 14;

function undone(revisions: readonly Revision[]): Set<number> {
  const found = new Set<number>();
  for (const { event } of revisions.flatMap((revision) => revision.events)) {
    if (event?.kind.case === "undone") found.add(event.kind.value.revision);
    if (event?.kind.case === "redone") found.delete(event.kind.value.revision);
  }
  return found;
}

interface Props {
  revisions: readonly Revision[];
  /** In a replay: the revision shown, and how to go to another. Without it, the transcript follows the end. */
  replay?: { at: number; onSeek: (revision: number) => void };
}

export function Transcript({ revisions, replay }: Props) {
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

  const voided = undone(revisions);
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
          const told = events.filter(
            ({ text, event }) => text && (replay || !MINOR.has(event?.kind.case ?? "")),
          );
          const cut = replay ? 0 : told.length - MOST_LINES;
          return (
            told.length > 0 && (
              <li
                key={revision}
                class={`${voided.has(revision) ? "void" : ""} ${at && revision > at ? "later" : ""}`}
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
                  {voided.has(revision) && <span class="spoken">Undone: </span>}
                  {cut > 0 && <p>({cut + 1} lines are left to the replay.)</p>}
                  {told.slice(cut > 0 ? cut + 1 : 0).map(({ text, event }) => (
                    <p key={event?.sequence} data-kind={event?.kind.case}>
                      {text}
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
