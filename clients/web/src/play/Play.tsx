import { type Client, Phase, Role, type View } from "@turnlog/client";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

import { Root, type Theme } from "../controls/Root.js";
import { RosterDialog } from "../dialogs/RosterDialog.js";
import { useSystems } from "../live/answer.js";
import { Now } from "../round/Now.js";
import { isGameMaster } from "../round/reading.js";
import { Panes } from "./Panes.js";
import { Prompts } from "./Prompts.js";
import { useSending } from "./sending.js";
import { TableContext } from "./table.js";
import { Toast } from "./Toast.js";
import { Tools } from "./Tools.js";

interface Props {
  client: Client;
  /** The latest view. The component opens no stream of its own. */
  view: View;
}

/** With `wholePage`, it takes the page's keys and whatever is dropped on it. */
export function Board({ client, view: watched, wholePage = false }: Props & { wholePage?: boolean }) {
  const { view, send, act, rolls, refusal, dismiss } = useSending(client, watched);
  const system = useSystems(client).value?.find(({ id }) => id === view.systemId);
  const [dialog, open] = useState<VNode>();
  const [dragging, setDragging] = useState(false);
  const takesFiles = wholePage && isGameMaster(view) && view.phase !== Phase.ENDED;

  useEffect(() => {
    if (!takesFiles) return;
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      const file = event.dataTransfer.files[0];
      if (event.type === "drop" && file) open(<RosterDialog key={event.timeStamp} dropped={file} />);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  }, [takesFiles]);

  return (
    <TableContext.Provider value={{ client, view, system, send, act, open, close: () => open(undefined) }}>
      <div class={`frame ${dragging ? "dragging" : ""}`}>
        <div class="board" data-revision={view.revision}>
          <div class="stage">
            <Now view={view} />
            <Prompts />
          </div>
          {view.role !== Role.SPECTATOR && <Tools shortcuts={wholePage} />}
          <Panes />
        </div>
      </div>
      {dialog}
      <Toast view={view} rolls={rolls} refusal={refusal} onDismiss={dismiss} />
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
