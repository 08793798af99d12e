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
          <Select label="What" name="format" choices={FORMATS} />
          <Check
            label="Leave out all secrets"
            name="public"
            help="For posting to the group. Otherwise the file holds all that you can see."
          />
        </FormDialog>
      )}
    </>
  );
}
