import { command, type Entry, type ReadRosterResponse } from "@turnlog/client";
import { useCallback, useState } from "preact/hooks";

import { Problem } from "../controls/attempt.js";
import { Dialog, Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { useAnswer } from "../live/answer.js";
import { useTable } from "../play/table.js";
import { counted } from "../round/reading.js";

const MAX_MIB = 32;
// A longer file is taken for a bestiary to pick from, and no more rows than this are drawn at once.
const LONGEST_ROSTER = 100;

function hitPoints({ sheet, hp, rollHp }: Entry): string {
  const full = rollHp || sheet?.maxHp === undefined ? sheet?.hpDice : `${sheet.maxHp}`;
  return [hp, full || "?"].filter((part) => part !== undefined).join("/");
}

function Preview({ roster }: { roster: ReadRosterResponse }) {
  const { send, close } = useTable();
  const { entries } = roster;
  const all = entries.map((entry) => entry.count || 1);
  const none = entries.map(() => 0);
  const bestiary = entries.length > LONGEST_ROSTER;
  const [counts, setCounts] = useState(bestiary ? none : all);
  const [search, setSearch] = useState("");

  const rows = entries.map((entry, index) => ({ entry, index, count: counts[index] ?? 0 }));
  const picked = rows.filter(({ count }) => count > 0);
  const found = rows.filter(({ entry }) =>
    entry.sheet?.name.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const total = picked.reduce((sum, { count }) => sum + count, 0);
  const add = async () => {
    const chosen = picked.map(({ entry, count, index }) =>
      count === all[index] ? entry : { ...entry, count, id: "" },
    );
    await send(command("addCombatants", { entries: chosen }));
    close();
  };

  return (
    <Form
      action={`Add ${counted(total, "combatant")}`}
      disabled={!total}
      onSubmit={add}
      buttons={
        <button type="button" class="quiet" onClick={() => setCounts(total ? none : all)}>
          {total ? "Pick none" : "Pick all"}
        </button>
      }
    >
      <ul class="remarks">
        <li>
          Read as <b>{roster.format}</b>: {counted(entries.length, "row")}. Nothing is added yet.
        </li>
        {roster.ignoredColumns.length > 0 && <li>Ignored columns: {roster.ignoredColumns.join(", ")}.</li>}
        {roster.remarks.map((remark) => (
          <li key={remark}>{remark}</li>
        ))}
      </ul>
      {entries.length > 10 && (
        <div onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}>
          <Input type="search" label="Find by name" onText={setSearch} autofocus />
        </div>
      )}
      <table>
        <thead>
          <tr>
            <th>How many</th>
            <th>Name</th>
            <th>Side</th>
            <th>HP</th>
            <th>AC</th>
            <th>Init.</th>
          </tr>
        </thead>
        <tbody>
          {found.slice(0, LONGEST_ROSTER).map(({ entry, index, count }) => {
            const { name, side, playerCharacter, armorClass, initiativeBonus: bonus } = entry.sheet ?? {};
            return (
              <tr key={index} class={count ? "picked" : ""}>
                <td>
                  <input
                    type="number"
                    min={0}
                    max={1000}
                    placeholder="0"
                    aria-label={`How many of ${name}`}
                    value={count || ""}
                    onInput={({ currentTarget }) =>
                      setCounts(counts.with(index, Number(currentTarget.value)))
                    }
                  />
                </td>
                <th scope="row">{name}</th>
                <td>{side || (playerCharacter ? "the party" : "foes")}</td>
                <td>{hitPoints(entry)}</td>
                <td>{armorClass ?? "?"}</td>
                <td>
                  {bonus === undefined ? "?" : `${bonus < 0 ? "" : "+"}${bonus}`}
                  {entry.initiative !== undefined && ` (rolled ${entry.initiative})`}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {found.length > LONGEST_ROSTER && (
        <small>{found.length - LONGEST_ROSTER} more. Type a name to find them.</small>
      )}
      {!found.length && <small>Nobody by that name.</small>}
      {bestiary && total > 0 && picked.length <= LONGEST_ROSTER && (
        <p class="done">
          Picked: {picked.map(({ entry, count }) => `${entry.sheet?.name} ×${count}`).join(", ")}
        </p>
      )}
    </Form>
  );
}

function Reading({ file }: { file: File }) {
  const { client } = useTable();
  const { value: roster, error } = useAnswer(
    useCallback(
      async (signal) => {
        if (file.size > MAX_MIB * 2 ** 20)
          throw new Error(`A roster file may have at most ${MAX_MIB} MiB. Split it.`);
        return client.call("readRoster", { data: new Uint8Array(await file.arrayBuffer()) }, { signal });
      },
      [client, file],
    ),
  );
  if (roster) return <Preview roster={roster} />;
  return error ? <Problem error={error} /> : <p role="status">Reading {file.name}…</p>;
}

/** Shows what a file would add, and adds what is picked from it. */
export function RosterDialog({ dropped }: { dropped?: File }) {
  const { close } = useTable();
  const [{ file, picks }, setFile] = useState({ file: dropped, picks: 0 });
  return (
    <Dialog title={file ? `Add from ${file.name}` : "Add from a file"} wide onClose={close}>
      {!file && (
        <p>
          A spreadsheet (CSV, TSV or xlsx), or JSON from 5e-database, Open5e, Improved Initiative, Foundry or
          Roll20.
        </p>
      )}
      <label class="button file">
        {file ? "Choose another file" : "Choose a file"}
        <input
          key={picks}
          type="file"
          class="spoken"
          onChange={({ currentTarget }) => setFile({ file: currentTarget.files?.[0], picks: picks + 1 })}
        />
      </label>
      {file && <Reading key={picks} file={file} />}
    </Dialog>
  );
}
