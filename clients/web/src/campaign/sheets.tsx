/** The ways by which a sheet gets into the party or the library: typed, or from a file. */
import {
  type CombatantView,
  command,
  type CommandInit,
  create,
  type Entry,
  EntrySchema,
  type ReadRosterResponse,
  type Sheet,
  SheetSchema,
} from "@turnlog/client";
import { useState } from "preact/hooks";

import { Form, FormDialog } from "../controls/Dialog.js";
import { Input, Select } from "../controls/fields.js";
import { Bestiary } from "../dialogs/Bestiary.js";
import { RosterDialog } from "../dialogs/RosterDialog.js";
import { hitPoints, RosterPreview } from "../dialogs/RosterPreview.js";
import { useTable } from "../play/table.js";
import { counted, listed, nameOf } from "../round/reading.js";
import { SheetFields } from "../sheet/SheetFields.js";
import { useCampaign } from "./live.js";

interface EntryProps {
  title: string;
  action: string;
  initial: Entry;
  /** Offers the creatures whose names are like what is typed, to start from. */
  searches?: boolean;
  commands: (entry: Entry) => CommandInit[] | Promise<CommandInit[]>;
  /** What to say of the name that is typed. */
  caution?: (name: string) => string | undefined;
}

export function EntryDialog({ title, action, initial, searches, commands, caution }: EntryProps) {
  const { send, close } = useTable();
  const [picked, setPicked] = useState<Entry>();
  const base = picked ?? initial;
  const [typed, setTyped] = useState<Partial<Sheet>>({});
  const sheet = { ...(base.sheet ?? create(SheetSchema)), ...typed };
  const change = (changed: Partial<Sheet>) => setTyped({ ...typed, ...changed });
  const warning = caution?.(sheet.name);
  const startFrom = (creature: Entry) => {
    setPicked(creature);
    setTyped({});
  };
  return (
    <FormDialog
      title={title}
      action={action}
      onClose={close}
      onSubmit={async () => send(...(await commands({ ...base, sheet })))}
    >
      <div class="stack" key={picked}>
        <Input label="Name" initial={sheet.name} required autofocus onText={(name) => change({ name })} />
        {warning && <p class="caution">{warning}</p>}
        {searches && !picked && sheet.name.trim().length > 1 && (
          <Bestiary query={sheet.name.trim()} onPick={startFrom} />
        )}
        <SheetFields sheet={sheet} onChange={change} />
      </div>
    </FormDialog>
  );
}

export function AddCharacterDialog() {
  return (
    <EntryDialog
      title="Add a character"
      action="Add"
      initial={create(EntrySchema, { sheet: { playerCharacter: true } })}
      commands={(entry) => [command("addCombatants", { entries: [entry] })]}
    />
  );
}

/** The player characters, and all who are on their side. */
function ofTheParty(entries: Entry[]): Entry[] {
  const sideOf = ({ sheet }: Entry) => sheet?.side.toLowerCase() ?? "";
  const sides = ["party", ...entries.filter(({ sheet }) => sheet?.playerCharacter).map(sideOf)].filter(
    Boolean,
  );
  return entries.filter((entry) => entry.sheet?.playerCharacter || sides.includes(sideOf(entry)));
}

/** In a file that marks no player character, those on the party's side are taken for them, or else everyone. */
function unmarkedCharacters(entries: Entry[]): Entry[] {
  if (entries.some(({ sheet }) => sheet?.playerCharacter)) return [];
  const party = ofTheParty(entries);
  return party.length ? party : entries;
}

function Sorting({ roster, allToLibrary }: { roster: ReadRosterResponse; allToLibrary: boolean }) {
  const known = new Set(useCampaign().library.map((name) => name.toLowerCase()));
  const marked = new Set(allToLibrary ? [] : unmarkedCharacters(roster.entries));
  const entries = roster.entries.map((entry) =>
    marked.has(entry) && entry.sheet ? { ...entry, sheet: { ...entry.sheet, playerCharacter: true } } : entry,
  );
  const sort = (picked: Entry[]) => {
    const party = allToLibrary ? [] : ofTheParty(picked);
    const rest = picked.filter((entry) => !party.includes(entry));
    return [
      ...(party.length ? [command("addCombatants", { entries: party })] : []),
      ...(rest.length ? [command("saveCreatures", { entries: rest })] : []),
    ];
  };
  const again = entries.flatMap(({ sheet }) =>
    sheet && known.has(sheet.name.toLowerCase()) ? sheet.name : [],
  );
  const remarks = [
    ...roster.remarks,
    ...(allToLibrary
      ? []
      : ["Player characters and all on their side join the party. The rest go to the library."]),
    ...(again.length ? [`In the library, this replaces ${listed(again, 5)}.`] : []),
  ];
  return <RosterPreview roster={{ ...roster, entries, remarks }} adding={sort} />;
}

export function FromFileDialog({
  given,
  allToLibrary = false,
}: {
  given?: File | string;
  allToLibrary?: boolean;
}) {
  return (
    <RosterDialog
      given={given}
      preview={(roster) => <Sorting key={roster} roster={roster} allToLibrary={allToLibrary} />}
    />
  );
}

// A file may say these too, but they belong to the table.
const NOT_FROM_A_FILE = {
  ...{ name: "", side: "", group: "", note: "" },
  ...{ playerCharacter: false, showHp: false, surprised: false, visibility: 0 },
};

function Importing({ who, roster }: { who: CombatantView; roster: ReadRosterResponse }) {
  const { send, close } = useTable();
  const { entries, format, remarks } = roster;
  const named = entries.findIndex(({ sheet }) => sheet?.name.toLowerCase() === nameOf(who).toLowerCase());
  const [chosen, setChosen] = useState(entries.length === 1 ? "0" : named < 0 ? "" : `${named}`);
  const entry = chosen ? entries[Number(chosen)] : undefined;
  const sheet = entry?.sheet;
  const write = async () => {
    const edit = { combatantId: who.id, sheet: sheet && { ...sheet, ...NOT_FROM_A_FILE }, portable: true };
    await send(command("editCombatant", edit));
    close();
  };
  return (
    <Form action={`Update ${nameOf(who)}`} disabled={!sheet} onSubmit={write}>
      <ul class="remarks">
        <li>
          Read as <b>{format}</b>. What it has is written over the sheet. The name, present hit points and any
          other actions stay.
        </li>
        {remarks.map((remark) => (
          <li key={remark}>{remark}</li>
        ))}
      </ul>
      {entries.length > 1 && (
        <Select
          label={`Which is ${nameOf(who)}`}
          none="—"
          initial={chosen}
          choices={entries.map((one, index) => ({ id: `${index}`, label: one.sheet?.name ?? "" }))}
          onChoice={setChosen}
        />
      )}
      {entry && sheet && (
        <p>
          <b>{sheet.name}</b>: {hitPoints({ ...entry, hp: undefined })} HP · AC {sheet.armorClass ?? "?"} ·{" "}
          {counted(sheet.actions.length, "action")}
        </p>
      )}
    </Form>
  );
}

export function ImportSheetDialog({ who }: { who: CombatantView }) {
  return (
    <RosterDialog
      title={`Import the sheet of ${nameOf(who)}`}
      preview={(roster) => <Importing key={roster} who={who} roster={roster} />}
    />
  );
}
