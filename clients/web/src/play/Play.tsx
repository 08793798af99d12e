import { type Client, type CommandInit, Phase, Role, type View } from "@turnlog/client";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";

import { InDialogs } from "../controls/Dialog.js";
import { Root, type Theme } from "../controls/Root.js";
import { RosterDialog } from "../dialogs/RosterDialog.js";
import { useGames } from "../live/answer.js";
import { useRevisions } from "../live/history.js";
import { Now } from "../round/Now.js";
import { isGameMaster } from "../round/reading.js";
import { YourTurnButton } from "./YourTurnButton.js";
import { useIncoming } from "./incoming.js";
import { useOdds } from "./odds.js";
import { Panes } from "./Panes.js";
import { Prompts } from "./Prompts.js";
import { Results } from "./Results.js";
import { useSending } from "./sending.js";
import { DOUBLE_CLICK_MS, SECOND_TAP_MS, useDoubleTapGuard } from "./doubleTapGuard.js";
import { type Table, TableContext } from "./table.js";
import { Toast } from "./Toast.js";
import { Tools } from "./Tools.js";
import { Waiting } from "./Waiting.js";

const RECENT_REVISIONS = 60;

interface Props {
  client: Client;
  /** The latest view. The component opens no stream of its own. */
  view: View;
}

interface BoardProps extends Props {
  /** It takes the page's keys and whatever is dropped on it or pasted. */
  wholePage?: boolean;
  /** Shown in place of the fight, with the same table, as for a campaign's party. */
  children?: ComponentChildren;
}

export function Board({ client, view: watched, wholePage = false, children }: BoardProps) {
  const { view, outbox, send, toast, refusal, setRefusal } = useSending(client, watched);
  const games = useGames(client).value;
  const after = Math.max(0, view.revision - RECENT_REVISIONS);
  const revisions = useRevisions(client, view.encounterId, after, view.revision).value ?? [];
  const odds = useOdds(client, view);
  const { guard, raise, listeners } = useDoubleTapGuard();
  const stage = useRef<HTMLDivElement>(null);

  // An answer can come after its dialog was closed, so each dialog is known by a number.
  const latest = useRef(0);
  const [dialog, setDialog] = useState<{ number: number; content: VNode }>();
  const show = (content?: VNode) => {
    latest.current++;
    setDialog(content && { number: latest.current, content });
    raise(DOUBLE_CLICK_MS);
  };
  const guarded = (commands: CommandInit[]) => {
    raise(SECOND_TAP_MS);
    return send(commands).finally(() => raise(SECOND_TAP_MS));
  };
  const table: Table = {
    client,
    view,
    revisions,
    system: games?.systems.find(({ id }) => id === view.systemId),
    ruleset: games?.rulesets.find(({ id }) => id === view.rulesetId),
    odds,
    shortcuts: wholePage,
    dialogOpen: Boolean(dialog),
    declaringIds: outbox.unsent
      .flatMap(({ commands }) => commands)
      .flatMap(({ kind }) => (kind?.case === "declare" && kind.value.combatantIds) || []),
    act: (...commands) => void guarded(commands).catch(setRefusal),
    send: (...commands) =>
      guarded(commands).catch((error: Error) => {
        if (dialog && dialog.number !== latest.current) setRefusal(error);
        throw error;
      }),
    report: setRefusal,
    open: show,
    close: () => dialog?.number === latest.current && show(),
  };
  const takesFiles = wholePage && isGameMaster(view) && view.phase !== Phase.ENDED;
  const dragging = useIncoming(takesFiles, (roster) => show(<RosterDialog given={roster} />));
  const onTop = (
    <>
      <Waiting view={view} outbox={outbox} />
      {guard}
    </>
  );

  return (
    <TableContext.Provider value={table}>
      <div class="table" {...listeners}>
        {children ?? (
          <div class={`frame ${dragging ? "dragging" : ""}`}>
            <div class="board" data-revision={view.revision}>
              <div class="stage" ref={stage}>
                <Now view={view} />
                <Prompts />
                <Results />
              </div>
              {view.role !== Role.SPECTATOR && <Tools />}
              <Panes />
              <YourTurnButton stage={stage} />
            </div>
          </div>
        )}
        <InDialogs.Provider key={dialog?.number} value={onTop}>
          {dialog?.content}
        </InDialogs.Provider>
        <Toast view={view} toast={toast} refusal={refusal} onDismiss={() => setRefusal(undefined)}>
          {!dialog && onTop}
        </Toast>
      </div>
    </TableContext.Provider>
  );
}

/** A fight in play, for any role and any system: prompts, forms, order, combatants and log. */
export function Play({ theme, ...props }: Props & { theme?: Theme }) {
  return (
    <Root theme={theme}>
      <Board key={props.view.encounterId} {...props} />
    </Root>
  );
}
