import { type Field, type FieldNeed, FieldType, type Form, type View } from "@turnlog/client";

import { OneOf, Tally } from "./chips.js";
import { commaList } from "./entries.js";
import { Check, Input, NumberInput, Select } from "./fields.js";

/** A filled form of a system or a ruleset: one key for each field that is filled in. */
export type Values = NonNullable<View["options"]>;
type Value = Values[string];

interface FieldProps {
  field: Field;
  value?: Value;
  onValue: (value?: Value) => void;
}

function texts(value?: Value): string[] {
  return [value ?? []].flat().map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
}

/** Whether a filled form has what another field needs in order to matter. */
export function meets(values: Values | undefined, need: FieldNeed): boolean {
  const value = values?.[need.field];
  return need.values.length ? texts(value ?? "").some((text) => need.values.includes(text)) : value === true;
}

function SystemField({ field, value, onValue, leading }: FieldProps & { leading: boolean }) {
  const { label, help, choices } = field;
  const initial = texts(value).join(", ");
  if (field.type === FieldType.CHOICE && field.repeated) {
    const onChosen = (ids: string[]) => onValue(ids.length ? ids : undefined);
    return <Tally label={label} help={help} choices={choices} chosen={texts(value)} onChosen={onChosen} />;
  }
  if (field.type === FieldType.CHOICE) {
    const toggle = (id: string) => onValue(id === value ? undefined : id);
    return leading ? (
      <OneOf label={label} help={help} choices={choices} chosen={initial} onChoice={toggle} />
    ) : (
      <Select
        label={label}
        help={help}
        choices={choices}
        none="—"
        initial={initial}
        onChoice={(id) => onValue(id || undefined)}
      />
    );
  }
  const suggestions = choices.map((choice) => choice.id);
  if (field.repeated) {
    const onText = (text: string) => onValue(commaList(text));
    const hint = `${help} Put commas between several.`;
    return <Input label={label} help={hint} initial={initial} suggestions={suggestions} onText={onText} />;
  }
  if (field.type === FieldType.BOOLEAN) {
    return <Check label={label} help={help} initial={value === true} onFlag={onValue} />;
  }
  if (field.type === FieldType.INTEGER) {
    return (
      <NumberInput
        label={label}
        help={help}
        min={field.min}
        max={field.max}
        initial={initial}
        onNumber={onValue}
      />
    );
  }
  return (
    <Input
      label={label}
      help={help}
      initial={initial}
      suggestions={suggestions}
      onText={(text) => onValue(text || undefined)}
    />
  );
}

interface Props {
  form?: Pick<Form, "fields">;
  values: Values;
  onValues: (values: Values) => void;
  /** For a form that is filled in all the time: it is tighter, its choices are in sight, and its help is not. */
  compact?: boolean;
}

/** Draws any form of a system or a ruleset from its description. */
export function SystemForm({ form, values, onValues, compact = false }: Props) {
  if (!form?.fields.length) return null;
  return (
    <div class={compact ? "fields compact" : "fields"}>
      {form.fields.map((field, index) => (
        <SystemField
          key={field.name}
          field={field}
          leading={compact && index === 0}
          value={values[field.name]}
          onValue={(value) => {
            const next = { ...values };
            if (value === undefined) delete next[field.name];
            else next[field.name] = value;
            onValues(next);
          }}
        />
      ))}
    </div>
  );
}
