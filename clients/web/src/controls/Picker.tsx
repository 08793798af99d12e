import type { CombatantView } from "@turnlog/client";
import { useState } from "preact/hooks";

import { nameOf } from "../round/reading.js";
import { Chip, toggled } from "./fields.js";

interface Props {
  label: string;
  among: readonly CombatantView[];
  picked: readonly string[];
  onPick: (ids: string[]) => void;
}

/** Picks combatants: one by one, a group at a time, or by typing a name and Enter. */
export function Picker({ label, among, picked, onPick }: Props) {
  const [search, setSearch] = useState("");
  const found = among.filter((who) => nameOf(who).toLowerCase().includes(search.trim().toLowerCase()));
  const groups = new Map<string, string[]>();
  for (const { id, sheet } of found) {
    if (sheet?.group) groups.set(sheet.group, [...(groups.get(sheet.group) ?? []), id]);
  }
  const bunches = [...groups].map(([name, ids]): [string, string[]] => [`${name} ×${ids.length}`, ids]);
  bunches.unshift([search ? "All found" : "Everyone", found.map((who) => who.id)]);

  return (
    <fieldset class="picker">
      <legend>{label}</legend>
      {among.length > 2 && (
        <input
          type="search"
          aria-label={`${label}: find by name`}
          placeholder="Type a name, then Enter"
          value={search}
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !search) return;
            event.preventDefault();
            const meant = found.find((who) => nameOf(who).length === search.trim().length) ?? found[0];
            if (!meant) return;
            onPick(toggled(picked, meant.id));
            setSearch("");
          }}
        />
      )}
      <div class={among.length > 12 ? "chips long" : "chips"}>
        {bunches.map(([name, ids]) => {
          const all = ids.every((id) => picked.includes(id));
          const others = picked.filter((id) => !ids.includes(id));
          return (
            ids.length > 1 && (
              <Chip key={name} on={all} onClick={() => onPick(all ? others : [...others, ...ids])}>
                <b>{name}</b>
              </Chip>
            )
          );
        })}
        {found.map((who) => (
          <Chip key={who.id} on={picked.includes(who.id)} onClick={() => onPick(toggled(picked, who.id))}>
            {nameOf(who)}
          </Chip>
        ))}
        {!found.length && <small>Nobody{search && " by that name"}.</small>}
      </div>
    </fieldset>
  );
}
