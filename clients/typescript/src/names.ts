// Finds things by a name as people type it: in any letter case, by any part that only one of them begins with.
import type { CombatantView, View } from "./gen/turnlog/v1/view_pb.js";

const LISTED = 20;
const QUOTED = 60;
const LONGEST_NAME_IN_WORDS = 8;

/** A name that fits nothing, or more than one thing. The message says so, and lists the choices. */
export class UnclearName extends Error {
  override name = "UnclearName";
}

/** The way through the upper case makes "ß" the same as "ss". */
const folded = (text: string) => text.toUpperCase().toLowerCase().replaceAll("ς", "σ");
const isNumber = (text: string) => /^\p{Nd}+$/u.test(text);

function wordsOf(name: string): string[] {
  const bare = folded(name.normalize("NFKD")).replace(/[\u0300-\u036f]/g, "");
  return bare.match(/\p{Nd}+|[\p{L}\p{Nl}\p{No}]+/gu) ?? [];
}

/** Each typed word begins a word of the name, in order. Numbers are whole: "g1" is not "Goblin 12". */
function abbreviates(typed: string[], name: string[]): boolean {
  let next = 0;
  return typed.every((part) => {
    const fits = (word: string) => (isNumber(part) ? word === part : word.startsWith(part));
    next = name.findIndex((word, index) => index >= next && fits(word)) + 1;
    return next > 0;
  });
}

/** The things that fit best: by the whole name, or else by its start, or else by starts of its words. */
export function matches<T>(typed: string, things: readonly T[], names: (thing: T) => string[]): T[] {
  const [words, whole] = [wordsOf(typed), folded(typed.trim())];
  const tests = [(name: string) => whole !== "" && folded(name) === whole];
  if (words.length) {
    tests.push(
      (name) => wordsOf(name).join("") === words.join(""),
      (name) => abbreviates(words, wordsOf(name).slice(0, words.length)),
      (name) => abbreviates(words, wordsOf(name)),
    );
  }
  for (const test of tests) {
    const found = things.filter((thing) => names(thing).some(test));
    if (found.length) return found;
  }
  return [];
}

/** With commas between, and no more than a person will read. */
export function listed(names: readonly string[]): string {
  const more = names.length > LISTED ? ` and ${names.length - LISTED} more` : "";
  return names.slice(0, LISTED).join(", ") + more;
}

function quoted(typed: string): string {
  const letters = Array.from(typed);
  return `'${letters.slice(0, QUOTED).join("")}${letters.length > QUOTED ? "…" : ""}'`;
}

/** The one thing that fits. `UnclearName` shows the first of each thing's `names`. */
export function pick<T>(typed: string, things: readonly T[], what: string, names: (thing: T) => string[]): T {
  const found = matches(typed, things, names);
  const shown = (some: readonly T[]) => listed(some.map((thing) => names(thing)[0] ?? ""));
  if (found.length > 1) {
    throw new UnclearName(`${quoted(typed)} fits more than one ${what}: ${shown(found)}. Type more.`);
  }
  if (found[0] !== undefined) return found[0];
  const choices = things.length ? `Choose from: ${shown(things)}.` : "There is none.";
  throw new UnclearName(`No ${what} is called ${quoted(typed)}. ${choices}`);
}

const nameOf = (who: CombatantView) => who.sheet?.name ?? "";
const namesOf = (who: CombatantView) => [nameOf(who)];

/** The one combatant that is meant. Their id names them too. */
export function combatant(view: View, typed: string): CombatantView {
  const namesakes = view.combatants.filter((who) => folded(nameOf(who)) === folded(typed.trim()));
  if (namesakes.length > 1) {
    const ids = listed(namesakes.map((who) => who.id));
    throw new UnclearName(`Several are called ${quoted(typed)}. Name one by their id: ${ids}.`);
  }
  const byId = view.combatants.find((who) => who.id === typed.trim());
  if (byId && !matches(typed, view.combatants, namesOf).length) return byId;
  return pick(typed, view.combatants, "combatant", namesOf);
}

/** A combatant, a group, a side or everyone. A short prefix must never hit six goblins. */
export function byWholeName(view: View, typed: string): CombatantView[] {
  const whole = folded(typed.trim());
  const tests: ((who: CombatantView) => boolean)[] = [
    (who) => folded(nameOf(who)) === whole,
    ({ sheet }) => folded(sheet?.group ?? "") === whole,
    ({ sheet }) => folded(sheet?.side ?? "") === whole,
    ({ sheet }) => Boolean(sheet?.group) && `${folded(sheet?.group ?? "")}s` === whole,
    () => ["all", "everyone", "everybody"].includes(whole),
  ];
  return tests.map((test) => view.combatants.filter(test)).find((found) => found.length) ?? [];
}

/** The runs of words between commas. A number belongs to the word before it, as in `goblin 2`. */
function* phrases(typed: readonly string[], known: string[]): Generator<string[]> {
  let run: string[] = [];
  for (const argument of typed) {
    // The comma in "Werewolf, Hybrid Form" parts nothing.
    const whole = argument.includes(",", 1) && known.some((name) => folded(name).includes(folded(argument)));
    for (const [index, part] of (whole ? [argument] : argument.split(",")).entries()) {
      if (index) {
        yield run;
        run = [];
      }
      if (run.length && isNumber(part.trim())) run.push(`${run.pop()} ${part}`);
      else if (part.trim()) run.push(part);
    }
  }
  yield run;
}

/**
 * Those named in a line or a list of words. The longest run of words that names somebody is one name.
 * With `standing`, a group or a side means its members who are not defeated. With `repeats`, someone who is
 * named twice comes twice.
 */
export function combatants(
  view: View,
  typed: string | readonly string[],
  { standing = false, repeats = false } = {},
): CombatantView[] {
  const given = typeof typed === "string" ? (typed.match(/\S+/g) ?? []) : typed;
  const isSomebody = (name: string) =>
    byWholeName(view, name).length > 0 || matches(name, view.combatants, namesOf).length > 0;
  const found: CombatantView[] = [];
  for (const words of phrases(given, view.combatants.map(nameOf))) {
    while (words.length) {
      let length = Math.min(words.length, LONGEST_NAME_IN_WORDS);
      while (length > 1 && !isSomebody(words.slice(0, length).join(" "))) length--;
      const name = words.splice(0, length).join(" ");
      let members = byWholeName(view, name);
      const byOwnName = !members[0] || folded(nameOf(members[0])) === folded(name.trim());
      if (standing && !byOwnName) {
        members = members.filter((who) => !who.vitals?.defeated);
        if (!members.length) {
          throw new UnclearName(`Nobody of ${quoted(name)} is left. Name one by their own name.`);
        }
      }
      found.push(...(byOwnName ? [combatant(view, name)] : members));
    }
  }
  if (given.length && !found.length) {
    throw new UnclearName("The name is empty. Name a combatant, a group or a side.");
  }
  return repeats ? found : [...new Set(found)];
}
