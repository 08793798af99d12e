import { type Field, FieldType, type Form, type View } from "@turnlog/client";

import { commaList } from "./entries.js";
import { Check, Chip, Input, Select } from "./fields.js";

/** A system's options, traits or declaration: one key for each field that is filled in. */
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

function Chips({ field, value, onValue }: FieldProps) {
  const chosen = texts(value);
  const set = (ids: string[]) => onValue(field.repeated && ids.length ? ids : ids.at(-1));
  return (
    <fieldset class="whole">
      <legend>{field.label}</legend>
      <div class="chips">
        {field.choices.map(({ id, label }) => {
          const count = chosen.filter((other) => other === id).length;
          return (
            <span key={id} class="joined">
              <Chip
                on={count > 0}
                onClick={() => set(count ? chosen.filter((other) => other !== id) : [...chosen, id])}
              >
                {label}
                {count > 1 && ` ×${count}`}
              </Chip>
              {field.repeated && count > 0 && (
                <button
                  type="button"
                  class="chip"
                  aria-label={`${label} once more`}
                  onClick={() => set([...chosen, id])}
                >
                  +
                </button>
              )}
            </span>
          );
        })}
      </div>
      <small>{field.help}</small>
    </fieldset>
  );
}

function SystemField({ field, value, onValue, leading }: FieldProps & { leading: boolean }) {
  const { label, help, choices } = field;
  const initial = texts(value).join(", ");
  if (field.type === FieldType.CHOICE) {
    return field.repeated || leading ? (
      <Chips field={field} value={value} onValue={onValue} />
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
    const onText = (text: string) => onValue(text ? Number(text) : undefined);
    return (
      <Input
        type="number"
        label={label}
        help={help}
        min={field.min}
        max={field.max}
        initial={initial}
        onText={onText}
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
  form?: Form;
  values: Values;
  onValues: (values: Values) => void;
  /** For a form filled in every round: all but the first fields are folded away. */
  brief?: boolean;
  /** Opens what `brief` has folded away. */
  unfolded?: boolean;
}

/** Draws any system's form from its description. */
export function SystemForm({ form, values, onValues, brief = false, unfolded = false }: Props) {
  const fields = (form?.fields ?? []).map((field, index) => (
    <SystemField
      key={field.name}
      field={field}
      leading={brief && index === 0}
      value={values[field.name]}
      onValue={(value) => {
        const next = { ...values };
        if (value === undefined) delete next[field.name];
        else next[field.name] = value;
        onValues(next);
      }}
    />
  ));
  if (!form || !fields.length) return null;
  const shown = brief && fields.length > 4 ? (form.fields[1]?.repeated ? 1 : 2) : fields.length;
  return (
    <>
      <div class="fields">{fields.slice(0, shown)}</div>
      {shown < fields.length && (
        <details open={unfolded}>
          <summary>
            More:{" "}
            {form.fields
              .slice(shown)
              .map((field) => field.label.toLowerCase())
              .join(", ")}
          </summary>
          <div class="fields">{fields.slice(shown)}</div>
        </details>
      )}
    </>
  );
}
