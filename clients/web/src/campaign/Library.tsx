/** The game master's own creatures. */
import {
  type Client,
  type CombatantView,
  command,
  create,
  type Entry,
  EntrySchema,
  type View,
} from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useTable } from "../play/table.js";
import { combatants, listed } from "../round/reading.js";
import { editedSheet } from "../sheet/saving.js";
import { Confirm } from "./Confirm.js";
import { useCampaign } from "./live.js";
import { Panel } from "./Panel.js";
import { RowMenu } from "./RowMenu.js";
import { EntryDialog, FromFileDialog } from "./sheets.js";

const MOST_SHOWN = 8;

const alike = (one = "", other = "") => one.trim().toLowerCase() === other.trim().toLowerCase();
const save = (...entries: Entry[]) => command("saveCreatures", { entries });

/** The creature as the library has it now. */
async function stored(client: Client, campaignId: string, name: string): Promise<Entry | undefined> {
  const { entries } = await client.call("searchBestiary", { campaignId, query: name });
  return entries.find(({ sheet }) => alike(sheet?.name, name));
}

/** Without what holds in one fight alone. Regeneration is a part of them. */
function creatureFrom({ sheet, effects }: CombatantView): Entry {
  const { name = "", group = "" } = sheet ?? {};
  const numbered = group && name.startsWith(group) && /^\s*\d+$/.test(name.slice(group.length));
  const anywhere = { group: "", visibility: 0, surprised: false, externalIds: {} };
  const stats = { ...sheet?.stats };
  delete stats.rolls_elsewhere;
  return create(EntrySchema, {
    sheet: sheet && { ...sheet, ...anywhere, stats, name: numbered ? group : name },
    portable: true,
    effects: effects
      .filter(({ recurring, expiry, concentration }) => recurring?.healing && !expiry && !concentration)
      .map(({ name, recurring, secret }) => ({ name, recurring, secret })),
  });
}

/** Saves combatants of a fight. */
export function KeepDialog({ fight }: { fight: View }) {
  const { send, close } = useTable();
  const { library } = useCampaign();
  const [picked, setPicked] = useState<string[]>([]);
  const creatures = combatants(fight, picked).map(creatureFrom);
  const replaced = library.filter((name) => creatures.some(({ sheet }) => alike(sheet?.name, name)));
  return (
    <FormDialog
      title="Save to the library"
      action="Save"
      disabled={!picked.length}
      onClose={close}
      onSubmit={() => send(save(...creatures))}
    >
      <Picker label="Creatures" among={fight.combatants} picked={picked} onPick={setPicked} />
      {replaced.length > 0 && <p class="caution">That replaces the earlier {listed(replaced)}.</p>}
    </FormDialog>
  );
}

/** With no `entry`, for a new one. */
function CreatureDialog({ entry }: { entry?: Entry }) {
  const { library } = useCampaign();
  const { client, view } = useTable();
  const was = entry?.sheet?.name;
  const commands = async (edited: Entry) => {
    const latest = was && library.includes(was) ? await stored(client, view.encounterId, was) : undefined;
    if (!entry?.sheet || !edited.sheet || !latest?.sheet) return [save(edited)];
    const sheet = editedSheet(entry.sheet, edited.sheet, latest.sheet);
    const renamed = !alike(was, sheet.name);
    return [
      ...(renamed ? [command("removeCreatures", { names: [latest.sheet.name] })] : []),
      save({ ...latest, sheet }),
    ];
  };
  return (
    <EntryDialog
      title={was ?? "Add a creature"}
      action="Save"
      initial={entry ?? create(EntrySchema, { portable: true })}
      searches={!entry}
      caution={(name) => {
        const taken = library.find((other) => other !== was && alike(other, name));
        return taken && `Saved under this name, it replaces the library's ${taken}.`;
      }}
      commands={commands}
    />
  );
}

function Creature({ name }: { name: string }) {
  const { client, view, send, report, open } = useTable();
  const edit = async () => {
    const entry = await stored(client, view.encounterId, name);
    if (entry) open(<CreatureDialog entry={entry} />);
  };
  return (
    <li>
      <span>
        <button type="button" class="name plain" onClick={() => void edit().catch(report)}>
          {name}
        </button>
      </span>
      <RowMenu
        name={name}
        items={[
          { label: "Edit the sheet", run: () => void edit().catch(report) },
          {
            label: "Remove",
            danger: true,
            run: (close) => (
              <Confirm
                title={`Remove ${name}`}
                action="Remove for good"
                onClose={close}
                onConfirm={() => send(command("removeCreatures", { names: [name] }))}
              >
                It leaves the library, and this cannot be undone. Fights keep their copies.
              </Confirm>
            ),
          },
        ]}
      />
    </li>
  );
}

export function Library() {
  const { open } = useTable();
  const { library } = useCampaign();
  const [search, setSearch] = useState("");
  const found = library.filter((name) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const tools = (
    <>
      <button type="button" aria-label="Add a creature" onClick={() => open(<CreatureDialog />)}>
        Add
      </button>
      <button type="button" onClick={() => open(<FromFileDialog allToLibrary />)}>
        From a file
      </button>
    </>
  );
  return (
    <Panel title="Library" tools={tools}>
      {!library.length && (
        <p class="hint">Your own creatures. In a fight, Add finds them before the bestiary's.</p>
      )}
      {(library.length > MOST_SHOWN || search) && (
        <Input type="search" label="Find by name" onText={setSearch} />
      )}
      <ul class="lines">
        {found.slice(0, MOST_SHOWN).map((name) => (
          <Creature key={name} name={name} />
        ))}
      </ul>
      {found.length > MOST_SHOWN && <p class="hint">And {found.length - MOST_SHOWN} more.</p>}
    </Panel>
  );
}
