import {
  command,
  type CommandInit,
  type Entry,
  type ReadRosterResponse,
  type Sheet,
  Visibility,
} from "@turnlog/client";
import { useId, useState } from "preact/hooks";

import { Form } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { signed } from "../round/actions.js";
import { counted } from "../round/reading.js";

// A longer file is taken for a bestiary to pick from, and no more rows than this are drawn at once.
const LONGEST_ROSTER = 100;

export function hitPoints({ sheet, hp, rollHp }: Entry): string {
  const full = rollHp || sheet?.maxHp === undefined ? sheet?.hpDice : `${sheet.maxHp}`;
  return [hp, full || "?"].filter((part) => part !== undefined).join("/");
}

interface RowProps {
  entry: Entry;
  count: number;
  /** The id of the list of sides to suggest. */
  sides: string;
  onCount: (count: number) => void;
  onSheet: (changed: Partial<Sheet>) => void;
}

function Row({ entry, count, sides, onCount, onSheet }: RowProps) {
  if (!entry.sheet) return null;
  const {
    name,
    side,
    playerCharacter,
    visibility,
    armorClass,
    initiativeBonus: bonus,
    actions,
  } = entry.sheet;
  const flag = (label: string, on: boolean, changed: Partial<Sheet>) => (
    <td>
      <input
        type="checkbox"
        aria-label={`${name} is ${label}`}
        checked={on}
        onChange={() => onSheet(changed)}
      />
    </td>
  );
  const hidden = visibility > Visibility.VISIBLE;
  return (
    <tr class={count ? "picked" : ""}>
      <td>
        <input
          type="number"
          min={0}
          max={1000}
          placeholder="0"
          aria-label={`How many of ${name}`}
          value={count || ""}
          onInput={({ currentTarget }) => onCount(Number(currentTarget.value))}
        />
      </td>
      <th scope="row">{name}</th>
      <td>
        <input
          class="side-name"
          list={sides}
          aria-label={`Side of ${name}`}
          placeholder={playerCharacter ? "the party" : "foes"}
          value={side}
          onInput={({ currentTarget }) => onSheet({ side: currentTarget.value })}
        />
      </td>
      {flag("a player character", playerCharacter, { playerCharacter: !playerCharacter })}
      {flag("hidden", hidden, { visibility: hidden ? Visibility.VISIBLE : Visibility.HIDDEN })}
      <td>{hitPoints(entry)}</td>
      <td>{armorClass ?? "?"}</td>
      <td>
        {bonus === undefined ? "?" : signed(bonus)}
        {entry.initiative !== undefined && ` (rolled ${entry.initiative})`}
      </td>
      <td title={actions.map((action) => action.name).join(", ")}>{actions.length}</td>
    </tr>
  );
}

interface Props {
  roster: ReadRosterResponse;
  /** The commands that add what is picked, if not to this fight. */
  adding?: (entries: Entry[]) => CommandInit[];
}

/** What was understood of a roster. Only what is picked from it is added. */
export function RosterPreview({ roster, adding }: Props) {
  const { view, send, close } = useTable();
  const sides = useId();
  const [entries, setEntries] = useState(roster.entries);
  const [search, setSearch] = useState("");
  // A roster is taken whole until someone searches it. From then on, only the counts that were given count.
  const [whole, setWhole] = useState(entries.length <= LONGEST_ROSTER);
  const [given, setGiven] = useState<Partial<Record<number, number>>>({});

  const rows = entries.map((entry, index) => {
    const listed = entry.count || 1;
    return { entry, index, listed, count: given[index] ?? (whole ? listed : 0) };
  });
  const picked = rows.filter(({ count }) => count > 0);
  const found = rows.filter(({ entry }) =>
    entry.sheet?.name.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const total = picked.reduce((sum, { count }) => sum + count, 0);
  const pickAllOrNone = () => {
    setWhole(false);
    setGiven(total ? {} : Object.fromEntries(found.map(({ index, listed }) => [index, listed])));
  };
  const add = async () => {
    const chosen = picked.map(({ entry, count, listed }) =>
      count === listed ? entry : { ...entry, count, id: "" },
    );
    await send(...(adding?.(chosen) ?? [command("addCombatants", { entries: chosen })]));
    close();
  };

  return (
    <Form
      action={`Add ${counted(total, "combatant")}`}
      disabled={!total}
      onSubmit={add}
      buttons={
        <button type="button" class="quiet" onClick={pickAllOrNone}>
          {total ? "Pick none" : search ? "Pick all found" : "Pick all"}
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
          <Input
            type="search"
            label="Find by name"
            autofocus
            onText={(text) => {
              setSearch(text);
              setWhole(false);
            }}
          />
        </div>
      )}
      <datalist id={sides}>
        {view.sides.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div class="sideways">
        <table>
          <thead>
            <tr>
              {["How many", "Name", "Side", "Player character", "Hidden", "HP", "AC", "Init.", "Actions"].map(
                (title) => (
                  <th key={title}>{title}</th>
                ),
              )}
            </tr>
          </thead>
          <tbody>
            {found.slice(0, LONGEST_ROSTER).map(({ entry, index, count }) => (
              <Row
                key={index}
                entry={entry}
                count={count}
                sides={sides}
                onCount={(typed) => setGiven({ ...given, [index]: typed })}
                onSheet={(changed) =>
                  setEntries(
                    entries.with(index, { ...entry, sheet: entry.sheet && { ...entry.sheet, ...changed } }),
                  )
                }
              />
            ))}
          </tbody>
        </table>
      </div>
      {found.length > LONGEST_ROSTER && (
        <small>{found.length - LONGEST_ROSTER} more. Type a name to find them.</small>
      )}
      {!found.length && <small>Nobody by that name.</small>}
      {!whole && total > 0 && picked.length <= LONGEST_ROSTER && (
        <p class="done">
          Picked: {picked.map(({ entry, count }) => `${entry.sheet?.name} ×${count}`).join(", ")}
        </p>
      )}
    </Form>
  );
}
