import type { CombatantView } from "@turnlog/client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { grouped, nameOf, standing } from "../round/reading.js";
import { Chip } from "./chips.js";

const FEW = 2;
const MANY = 12;

interface Props {
  label: string;
  among: readonly CombatantView[];
  picked: readonly string[];
  onPick: (ids: string[]) => void;
  /** A pick takes the place of the last. */
  single?: boolean;
  /** Leaves out the box to type a name in. */
  tapsOnly?: boolean;
  autofocus?: boolean;
}

/** Those who are picked with one tap: everyone, each side and each group. The defeated are in none. */
function bunches(found: readonly CombatantView[], everyone: string): [string, string[]][] {
  const able = standing(found);
  const named = new Map<string, [string, string[]]>();
  const add = (name: string, members: CombatantView[]) => {
    const ids = members.map((who) => who.id);
    if (ids.length > 1) named.set(ids.join(), [name, ids]);
  };
  add(everyone, able);
  for (const by of ["side", "group"] as const) {
    for (const [name, members] of grouped(able, (who) => who.sheet?.[by] ?? "")) {
      if (name && members.length < able.length) add(`${name} ×${members.length}`, members);
    }
  }
  return [...named.values()];
}

function matches(among: readonly CombatantView[], search: string) {
  const typed = search.trim().toLowerCase();
  const found = among.filter((who) => nameOf(who).toLowerCase().includes(typed));
  const exact = found.find((who) => nameOf(who).toLowerCase() === typed);
  const able = standing(found);
  return { found, certain: typed ? (exact ?? (able.length === 1 ? able[0] : undefined)) : undefined };
}

/** Picks combatants: one by one, several at a time, or by typing part of a name. */
export function Picker({ label, among, picked, onPick, single, tapsOnly, autofocus }: Props) {
  const [search, setSearch] = useState("");
  // Who is picked only for as long as the typed text means them.
  const [guessed, setGuessed] = useState<string>();
  const { found, certain } = matches(among, search);
  const plus = (ids: readonly string[], id: string) => (single ? [id] : [...new Set([...ids, id])]);

  const type = (text: string) => {
    const others = picked.filter((id) => id !== guessed);
    const meant = matches(among, text).certain?.id;
    setSearch(text);
    setGuessed(meant && !others.includes(meant) ? meant : undefined);
    onPick(meant ? plus(others, meant) : others);
  };
  const settle = (id: string) => {
    setSearch("");
    setGuessed(undefined);
    onPick(plus(picked, id));
  };
  const tap = (id: string) => {
    if (id === guessed) settle(id);
    else onPick(picked.includes(id) ? picked.filter((other) => other !== id) : plus(picked, id));
  };

  // The form must not be sent without someone whose name was begun.
  const box = useRef<HTMLInputElement>(null);
  const undecided = search.trim() && !found.some((who) => picked.includes(who.id));
  const objection = found.length ? "Pick whom you mean, or clear this." : "Nobody has that name.";
  useLayoutEffect(() => box.current?.setCustomValidity(undecided ? objection : ""));

  return (
    <fieldset class="picker">
      <legend>{label}</legend>
      {among.length > FEW && !tapsOnly && (
        <input
          ref={box}
          type="search"
          aria-label={`${label}: find by name`}
          placeholder="Type a name, then Enter"
          // On a phone the keyboard would cover the names.
          autofocus={autofocus && matchMedia("(pointer: fine)").matches}
          value={search}
          onInput={({ currentTarget }) => type(currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !search.trim()) return;
            event.preventDefault();
            const able = standing(found);
            const meant = certain ?? able.find((who) => !picked.includes(who.id)) ?? able[0] ?? found[0];
            if (meant) settle(meant.id);
          }}
        />
      )}
      <div class={among.length > MANY ? "chips long" : "chips"}>
        {found.map((who) => (
          <Chip key={who.id} on={picked.includes(who.id)} onClick={() => tap(who.id)}>
            {who.vitals?.defeated ? <s>{nameOf(who)}</s> : nameOf(who)}
          </Chip>
        ))}
        {!single &&
          bunches(found, search ? "All found" : "Everyone").map(([name, ids]) => {
            const all = ids.every((id) => picked.includes(id));
            const others = picked.filter((id) => !ids.includes(id));
            return (
              <Chip key={ids.join()} on={all} onClick={() => onPick(all ? others : [...others, ...ids])}>
                <b>{name}</b>
              </Chip>
            );
          })}
        {!found.length && <small>Nobody{search && " by that name"}.</small>}
      </div>
    </fieldset>
  );
}
