import type { CombatantView, RulesetDescription } from "@turnlog/client";
import type { ComponentChildren } from "preact";

import { SystemForm, type Values } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";

type Offers = "offersAsActor" | "offersAsTarget";

function offeredBy(ruleset: RulesetDescription, bearers: CombatantView[], as: Offers): string[] {
  const borne = new Set(bearers.flatMap((who) => who.effects.map((effect) => effect.condition)));
  return ruleset.conditions.filter(({ id }) => borne.has(id)).flatMap((condition) => condition[as]);
}

interface Props {
  attackers: CombatantView[];
  attacked: CombatantView[];
  values: Values;
  onValues: (values: Values) => void;
  /** More to fold away, and its name. */
  children: ComponentChildren;
  more?: string;
}

/** What bears on a roll. One that only a condition makes matter is folded away until someone has it. */
export function Circumstances({ attackers, attacked, children, more, ...form }: Props) {
  const { ruleset } = useTable();
  if (!ruleset?.circumstances) return null;
  const { circumstances, conditions } = ruleset;
  const conditional = conditions.flatMap((one) => [...one.offersAsActor, ...one.offersAsTarget]);
  const offered = [
    ...offeredBy(ruleset, attackers, "offersAsActor"),
    ...offeredBy(ruleset, attacked, "offersAsTarget"),
  ];
  const part = (wanted: (name: string) => boolean) => ({
    fields: circumstances.fields.filter(({ name }) => wanted(name)),
  });
  const folded = part((name) => conditional.includes(name) && !offered.includes(name));
  const foldedNames = [more ?? [], folded.fields.map(({ label }) => label.toLowerCase())].flat();
  return (
    <>
      <SystemForm compact form={part((name) => !conditional.includes(name))} {...form} />
      <SystemForm form={part((name) => offered.includes(name))} {...form} />
      <details hidden={!foldedNames.length}>
        <summary>More: {foldedNames.join(", ")}</summary>
        <div class="stack">
          {children}
          <SystemForm form={folded} {...form} />
        </div>
      </details>
    </>
  );
}
