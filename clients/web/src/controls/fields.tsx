import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Choice {
  id: string;
  label: string;
}

interface Labelled {
  label: string;
  help?: string;
  name?: string;
}

function Field({ id, label, help, children }: Labelled & { id: string; children: ComponentChildren }) {
  return (
    <div class="field" title={help}>
      <label for={id}>{label}</label>
      {children}
      <small id={`${id}-help`}>{help}</small>
    </div>
  );
}

type InputProps = Labelled &
  Pick<InputHTMLAttributes, "required" | "autofocus" | "placeholder" | "min" | "max" | "maxLength"> & {
    type?: "text" | "number" | "search" | "password";
    initial?: string | number;
    suggestions?: readonly string[];
    onText?: (text: string) => void;
  };

/** It keeps what is typed, whatever arrives from the server meanwhile. */
export function Input({ label, help, initial, suggestions, onText, type = "text", ...rest }: InputProps) {
  const id = useId();
  const [text, setText] = useState(String(initial ?? ""));
  const ref = useRef<HTMLInputElement>(null);
  // The attribute acts only as a dialog opens, not when a form in an open one starts afresh.
  useLayoutEffect(() => {
    if (rest.autofocus && ref.current?.closest("dialog[open]")) ref.current.focus();
  }, [rest.autofocus]);
  return (
    <Field id={id} label={label} help={help}>
      <input
        {...rest}
        ref={ref}
        id={id}
        type={type}
        autocomplete="off"
        aria-describedby={`${id}-help`}
        list={suggestions?.length ? `${id}-list` : undefined}
        value={text}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          onText?.(currentTarget.value);
        }}
      />
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </Field>
  );
}

/** A whole number that fits the API's fields. */
export function NumberInput(props: InputProps & { onNumber?: (number?: number) => void }) {
  const { onNumber, min = 0, max = 1_000_000_000, ...rest } = props;
  const onText = (text: string) => onNumber?.(text ? Number(text) : undefined);
  return <Input type="number" min={min} max={max} onText={onText} {...rest} />;
}

export function LongText({
  label,
  help,
  name,
  initial = "",
  autofocus,
  onText,
}: Labelled & { initial?: string; autofocus?: boolean; onText?: (text: string) => void }) {
  const id = useId();
  const [text, setText] = useState(initial);
  return (
    <Field id={id} label={label} help={help}>
      <textarea
        id={id}
        name={name}
        rows={3}
        autofocus={autofocus}
        aria-describedby={`${id}-help`}
        value={text}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          onText?.(currentTarget.value);
        }}
      />
    </Field>
  );
}

interface SelectProps extends Labelled {
  choices: readonly Choice[];
  /** The label of the choice that means none. Without it, one must be taken. */
  none?: string;
  required?: boolean;
  initial?: string;
  onChoice?: (id: string) => void;
}

export function Select({ label, help, name, choices, none, required, initial, onChoice }: SelectProps) {
  const id = useId();
  const all = none === undefined ? choices : [{ id: "", label: none }, ...choices];
  const [chosen, setChosen] = useState(initial ?? all[0]?.id);
  return (
    <Field id={id} label={label} help={help}>
      <select
        id={id}
        name={name}
        required={required}
        aria-describedby={`${id}-help`}
        value={chosen}
        onChange={({ currentTarget }) => {
          setChosen(currentTarget.value);
          onChoice?.(currentTarget.value);
        }}
      >
        {all.map((choice) => (
          <option key={choice.id} value={choice.id}>
            {choice.label}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Check({
  label,
  help,
  name,
  initial = false,
  onFlag,
}: Labelled & { initial?: boolean; onFlag?: (on: boolean) => void }) {
  const id = useId();
  const [on, setOn] = useState(initial);
  return (
    <div class="check" title={help}>
      <input
        id={id}
        type="checkbox"
        name={name}
        aria-describedby={`${id}-help`}
        checked={on}
        onChange={({ currentTarget }) => {
          setOn(currentTarget.checked);
          onFlag?.(currentTarget.checked);
        }}
      />
      <label for={id}>{label}</label>
      <small id={`${id}-help`}>{help}</small>
    </div>
  );
}
