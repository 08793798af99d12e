import { type Client, ExportFormat } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Select } from "../controls/fields.js";
import { saveFile } from "../controls/save.js";

const FORMATS = [
  { id: `${ExportFormat.REPORT}`, label: "Report: one web page, with statistics" },
  { id: `${ExportFormat.ARCHIVE}`, label: "Archive: to verify, replay or import" },
  { id: `${ExportFormat.TRANSCRIPT}`, label: "Transcript: plain text" },
  { id: `${ExportFormat.MARKDOWN}`, label: "Transcript: Markdown" },
  { id: `${ExportFormat.EVENTS_CSV}`, label: "Events: CSV" },
  { id: `${ExportFormat.ROLLS_CSV}`, label: "Rolls: CSV" },
];

/** An archive is the copy to keep, so it starts out whole. All else is for the group, and starts out public. */
function DownloadFields() {
  const [archive, setArchive] = useState(false);
  const [isPublic, setPublic] = useState(true);
  const choose = (id: string) => {
    const chosen = id === `${ExportFormat.ARCHIVE}`;
    if (chosen !== archive) setPublic(!chosen);
    setArchive(chosen);
  };
  return (
    <>
      <Select label="What" name="format" choices={FORMATS} onChoice={choose} />
      <Check
        key={archive}
        label="Leave out all secrets"
        name="public"
        initial={isPublic}
        onFlag={setPublic}
        help={archive ? "Without them it is no backup, and cannot be imported." : "For posting to the group."}
      />
      {!isPublic && (
        <p class="caution" role="status">
          This file holds secrets: all that you can see. Do not post it to the group.
        </p>
      )}
    </>
  );
}

export function Downloads({ client, encounterId }: { client: Client; encounterId: string }) {
  const [asking, setAsking] = useState(false);
  const download = async (entries: Entries) => {
    const request = { encounterId, format: entries.number("format"), asSpectator: entries.flag("public") };
    const { name, blob } = await client.export(request);
    saveFile(name, blob);
  };
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>
        Download
      </button>
      {asking && (
        <FormDialog
          title="Download"
          action="Save the file"
          onClose={() => setAsking(false)}
          onSubmit={download}
        >
          <DownloadFields />
        </FormDialog>
      )}
    </>
  );
}
