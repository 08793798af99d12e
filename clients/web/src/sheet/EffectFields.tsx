import {
  create,
  DurationSchema,
  type EffectPlan,
  type Recurring,
  RecurringSchema,
  Until,
} from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { spelt } from "../controls/chips.js";
import { commaList } from "../controls/entries.js";
import { Check, Input, NumberInput, Select } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { isGameMaster, mayWound } from "../round/reading.js";

const ROUNDS = "rounds";
const SPANS = [
  { id: ROUNDS, label: "For some rounds" },
  { id: `${Until.START_OF_TURN}`, label: "Until a turn starts" },
  { id: `${Until.END_OF_TURN}`, label: "Until a turn ends" },
  { id: `${Until.END_OF_NEXT_TURN}`, label: "Until the end of the next turn" },
];

interface SaveProps {
  label: string;
  save: string;
  required?: boolean;
  onSave: (save: string) => void;
}

/** One of the ruleset's saves, or any name if it has no list. */
export function SaveField({ label, save, required, onSave }: SaveProps) {
  const saves = useTable().ruleset?.saves ?? [];
  if (!saves.length) return <Input label={label} initial={save} required={required} onText={onSave} />;
  // A sheet that was written for another game may name a save that this one lacks.
  const foreign = save && !saves.some(({ id }) => id === save) ? spelt([save]) : [];
  const choices = [...saves, ...foreign];
  return (
    <Select label={label} choices={choices} none="—" required={required} initial={save} onChoice={onSave} />
  );
}

function EachTurn({
  recurring,
  onRecurring,
}: {
  recurring?: Recurring;
  onRecurring: (next?: Recurring) => void;
}) {
  const { view } = useTable();
  const [now, setNow] = useState(recurring ?? create(RecurringSchema));
  const change = (changed: Partial<Recurring>) => {
    const next = { ...now, ...changed };
    setNow(next);
    onRecurring(next.damage || next.healing || next.save || next.saveDc ? next : undefined);
  };
  return (
    <details>
      <summary>Each turn: {mayWound(view) && "ongoing damage, regeneration, "}save ends</summary>
      <div class="fields">
        {mayWound(view) && (
          <>
            <Input
              label="Ongoing damage"
              placeholder="1d6[fire]"
              initial={now.damage}
              onText={(damage) => change({ damage })}
            />
            <Input
              label="Regeneration"
              placeholder="10"
              initial={now.healing}
              onText={(healing) => change({ healing })}
            />
            {now.healing && (
              <Input
                label="Stopped by"
                placeholder="fire, acid"
                initial={now.stoppedBy.join(", ")}
                onText={(text) => change({ stoppedBy: commaList(text) })}
              />
            )}
            <div class="whole">
              <Check
                label="As the turn ends, instead of as it starts"
                initial={now.atEnd}
                onFlag={(atEnd) => change({ atEnd })}
              />
            </div>
          </>
        )}
        <SaveField label="Save that ends it" save={now.save} onSave={(save) => change({ save })} />
        <NumberInput label="DC of that save" initial={now.saveDc} onNumber={(saveDc) => change({ saveDc })} />
      </div>
    </details>
  );
}

interface Props {
  plan: EffectPlan;
  onChange: (changed: Partial<EffectPlan>) => void;
  /** Asks whose turn ends it. By default the choice is the bearer's or the source's. */
  whoseTurn?: ComponentChildren;
  /** Goes between what it is and how long it lasts. */
  children?: ComponentChildren;
}

/** An effect that is applied by hand, or by an action. */
export function EffectFields({ plan, onChange, whoseTurn, children }: Props) {
  const { view, ruleset } = useTable();
  const conditions = ruleset?.conditions ?? [];
  const condition = conditions.find(({ id }) => id === plan.condition);
  const [span, setSpan] = useState(plan.duration?.rounds ? ROUNDS : `${plan.duration?.until || ""}`);
  const lasts = (duration: { rounds?: number; until?: Until }) =>
    onChange({ duration: create(DurationSchema, duration) });
  const pick = (id: string) => {
    const ownName = plan.name && plan.name !== condition?.name;
    const name = ownName ? plan.name : (conditions.find((one) => one.id === id)?.name ?? "");
    onChange({ condition: id, name, value: 0, incapacitates: false });
  };
  return (
    <>
      <div class="fields">
        {conditions.length > 0 && (
          <Select
            label="Condition"
            help={condition?.summary}
            choices={conditions.map(({ id, name }) => ({ id, label: name }))}
            none="None of these"
            initial={plan.condition}
            onChoice={pick}
          />
        )}
        {condition?.valued && (
          <NumberInput
            key={`value ${plan.condition}`}
            label="Value"
            min={1}
            initial={plan.value || 1}
            onNumber={(value = 0) => onChange({ value })}
          />
        )}
        <Input
          key={plan.condition}
          label="Effect"
          placeholder="Bless, Burning…"
          required
          autofocus={!plan.name && matchMedia("(pointer: fine)").matches}
          initial={plan.name}
          onText={(name) => onChange({ name })}
        />
      </div>
      {children}
      <div class="fields">
        <Select
          label="Lasts"
          choices={SPANS}
          none="Until removed"
          initial={span}
          onChoice={(id) => {
            setSpan(id);
            lasts(id === ROUNDS ? { rounds: 1 } : { until: Number(id) });
          }}
        />
        {span === ROUNDS && (
          <NumberInput
            label="Rounds"
            min={1}
            required
            initial={plan.duration?.rounds}
            onNumber={(rounds) => lasts({ rounds })}
          />
        )}
        {span &&
          span !== ROUNDS &&
          (whoseTurn ?? (
            <Select
              label="Whose turn"
              choices={[{ id: "source", label: "The user's" }]}
              none="The bearer's"
              initial={plan.timedBySource ? "source" : ""}
              onChoice={(id) => onChange({ timedBySource: Boolean(id) })}
            />
          ))}
      </div>
      <EachTurn recurring={plan.recurring} onRecurring={(recurring) => onChange({ recurring })} />
      <div class="fields">
        {!condition && (
          <Check
            label="The bearer cannot act"
            initial={plan.incapacitates}
            onFlag={(incapacitates) => onChange({ incapacitates })}
          />
        )}
        {isGameMaster(view) && (
          <Check
            label="Secret from players"
            initial={plan.secret}
            onFlag={(secret) => onChange({ secret })}
          />
        )}
      </div>
    </>
  );
}
