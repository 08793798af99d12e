import { type Counter, Refresh } from "@turnlog/client";

import { Check, Input, NumberInput, Select } from "../controls/fields.js";

const REFRESHES = [
  { id: `${Refresh.UNSPECIFIED}`, label: "After a long rest" },
  { id: `${Refresh.SHORT_REST}`, label: "After any rest" },
  { id: `${Refresh.TURN}`, label: "As their turn starts" },
  { id: `${Refresh.NEVER}`, label: "Only by hand" },
];

interface Props {
  counter: Counter;
  onChange: (changed: Partial<Counter>) => void;
}

export function CounterFields({ counter, onChange }: Props) {
  return (
    <div class="fields">
      <Input
        label="Counter"
        placeholder="Arrows, Spell slots…"
        required
        autofocus={!counter.name}
        initial={counter.name}
        onText={(name) => onChange({ name })}
      />
      <NumberInput
        label="How many"
        min={1}
        required
        initial={counter.max}
        onNumber={(max = 0) => onChange({ max })}
      />
      <Select
        label="Full again"
        choices={REFRESHES}
        initial={`${counter.refresh}`}
        onChoice={(id) => onChange({ refresh: Number(id) })}
      />
      <NumberInput
        label="Or on a d6 of at least"
        max={6}
        initial={counter.recharge || ""}
        onNumber={(recharge = 0) => onChange({ recharge })}
      />
      <Check
        label="Can turn a failed save into a success"
        initial={counter.turnsSave}
        onFlag={(turnsSave) => onChange({ turnsSave })}
      />
    </div>
  );
}
