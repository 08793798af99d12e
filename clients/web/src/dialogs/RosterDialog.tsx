import type { ReadRosterResponse } from "@turnlog/client";
import type { VNode } from "preact";
import { useCallback, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Dialog } from "../controls/Dialog.js";
import { Input, LongText } from "../controls/fields.js";
import { useAnswer } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { RosterPreview } from "./RosterPreview.js";

const MAX_MIB = 32;
// What is typed is read once the typing has paused for so long.
const PAUSE_MS = 250;

type Preview = (roster: ReadRosterResponse) => VNode;
const adding: Preview = (roster) => <RosterPreview key={roster} roster={roster} />;

function Reading({ source, preview }: { source: File | string; preview: Preview }) {
  const { client } = useTable();
  const pasted = typeof source === "string";
  const [encoding, setEncoding] = useState(pasted ? "utf-8" : "");
  const { value: roster, error } = useAnswer(
    useCallback(
      async (signal) => {
        const content = new Blob([source]);
        if (content.size > MAX_MIB * 2 ** 20)
          throw new Error(`A roster may have at most ${MAX_MIB} MiB. Split it.`);
        if (encoding) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
        return client.call(
          "readRoster",
          { data: new Uint8Array(await content.arrayBuffer()), encoding },
          { signal },
        );
      },
      [client, source, encoding],
    ),
  );
  return (
    <>
      <Problem error={error} />
      {!pasted && (error || encoding) && (
        <Input
          label="Encoding"
          help="Only for a text file that is not in Unicode: its code page, such as cp1250."
          onText={(text) => setEncoding(text.trim())}
        />
      )}
      {!error && (roster ? preview(roster) : <p role="status">Reading…</p>)}
    </>
  );
}

/** Shows what a file or pasted text would add, and adds what is picked from it. */
export function RosterDialog({
  given,
  title,
  preview = adding,
}: {
  given?: File | string;
  title?: string;
  preview?: Preview;
}) {
  const { close } = useTable();
  const [{ source, changes }, setState] = useState({ source: given, changes: 0 });
  const read = (next?: File | string) => setState({ source: next, changes: changes + 1 });
  const file = source instanceof File ? source : undefined;
  return (
    <Dialog
      title={title ?? (file ? `Add from ${file.name}` : "Paste, or add from a file")}
      wide
      onClose={close}
    >
      {!file && (
        <LongText
          label="Pasted text"
          help="A stat block, rows of a spreadsheet, or what another program exports."
          initial={typeof given === "string" ? given : ""}
          autofocus
          onText={(text) => read(text.trim() && text)}
        />
      )}
      <label class="button file">
        {file ? "Choose another file" : "Choose a file"}
        <input
          key={file && changes}
          type="file"
          class="spoken"
          onChange={({ currentTarget }) => read(currentTarget.files?.[0])}
        />
      </label>
      {source && <Reading key={changes} source={source} preview={preview} />}
    </Dialog>
  );
}
