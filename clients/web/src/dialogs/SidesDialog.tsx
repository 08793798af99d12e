import { command, type CommandInit, type Group, type Side, Stance } from "@turnlog/client";
import { useState } from "preact/hooks";

import { FormDialog } from "../controls/Dialog.js";
import { withEdits } from "../controls/edits.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, Select } from "../controls/fields.js";
import { useTable } from "../play/table.js";

const STANCES = [
  { id: `${Stance.PARTY}`, label: "Party" },
  { id: `${Stance.HOSTILE}`, label: "Hostile" },
  { id: `${Stance.NEUTRAL}`, label: "Neutral" },
];

function sideCommands(sides: Side[], latest: Side[], entries: Entries): CommandInit[] {
  const removed = sides.filter((_, index) => entries.flag(`remove${index}`));
  const changes = sides.flatMap((old, index) => {
    const side: Side = {
      ...old,
      name: entries.text(`side${index}`),
      stance: entries.number(`stance${index}`) ?? old.stance,
      coalition: entries.text(`coalition${index}`),
    };
    const same = side.name === old.name && side.stance === old.stance && side.coalition === old.coalition;
    const now = latest.find(({ name }) => name === old.name) ?? old;
    return same || removed.includes(old) ? [] : { name: old.name, side: withEdits(old, side, now) };
  });
  // There is one party at a time, so the old one must go or stand down first.
  changes.sort((a, b) => Number(a.side.stance === Stance.PARTY) - Number(b.side.stance === Stance.PARTY));
  return [
    ...removed.map(({ name }) => command("removeSide", { name })),
    ...changes.map((change) => command("setSide", change)),
  ];
}

function groupCommands(groups: Group[], latest: Group[], entries: Entries): CommandInit[] {
  const dissolved = groups.filter((_, index) => entries.flag(`dissolve${index}`));
  const changes = groups.flatMap((old, index) => {
    const group = {
      ...old,
      name: entries.text(`group${index}`),
      separateInitiative: entries.flag(`separate${index}`),
    };
    const same = group.name === old.name && group.separateInitiative === old.separateInitiative;
    const now = latest.find(({ name }) => name === old.name) ?? old;
    return same || dissolved.includes(old) ? [] : { name: old.name, group: withEdits(old, group, now) };
  });
  return [
    ...dissolved.map(({ name }) => command("removeGroup", { name })),
    ...changes.map((change) => command("setGroup", change)),
  ];
}

/** All that is changed here is saved as one revision. */
export function SidesDialog() {
  const { view, send, close } = useTable();
  const [{ sides, groups }] = useState(view);
  const save = async (entries: Entries) => {
    const commands = [
      ...sideCommands(sides, view.sides, entries),
      ...groupCommands(groups, view.groups, entries),
    ];
    if (commands.length) await send(...commands);
  };
  return (
    <FormDialog title="Sides and groups" action="Save" onClose={close} onSubmit={save}>
      <p>
        Name a new side or group on a combatant's sheet. Sides in one coalition roll as one. A side can be
        removed once nobody is on it.
      </p>
      {sides.map(({ name, stance, coalition }, index) => (
        <div key={name} class="stack" role="group" aria-label={`Side ${name}`}>
          <div class="fields narrow">
            <Input label="Side" name={`side${index}`} initial={name} required />
            <Select label="Stance" name={`stance${index}`} choices={STANCES} initial={`${stance}`} />
            <Input label="Coalition" name={`coalition${index}`} initial={coalition} />
          </div>
          {!view.combatants.some(({ sheet }) => sheet?.side === name) && (
            <Check label={`Remove ${name}`} name={`remove${index}`} />
          )}
        </div>
      ))}
      {groups.map(({ name, separateInitiative }, index) => (
        <div key={name} class="stack" role="group" aria-label={`Group ${name}`}>
          <Input label="Group" name={`group${index}`} initial={name} required />
          <div class="fields">
            <Check
              label="Each rolls their own initiative"
              name={`separate${index}`}
              initial={separateInitiative}
            />
            <Check
              label={`Dissolve ${name}`}
              name={`dissolve${index}`}
              help="Its members stay in the fight."
            />
          </div>
        </div>
      ))}
    </FormDialog>
  );
}
