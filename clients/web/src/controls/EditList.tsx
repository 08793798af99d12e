import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

interface Props<T> {
  label: string;
  /** With its article, such as "an action". */
  one: string;
  items: readonly T[];
  onItems: (items: T[]) => void;
  blank: () => T;
  /** An item in a line. */
  summary: (item: T) => string;
  fields: (item: T, change: (changed: Partial<T>) => void) => ComponentChildren;
}

/** A list inside a form. One item at a time is open for editing, and all are saved with the form. */
export function EditList<T extends { name: string }>(props: Props<T>) {
  const { label, one, items, onItems, blank, summary, fields } = props;
  const [opened, setOpened] = useState<number>();
  const list = useRef<HTMLFieldSetElement>(null);
  // Once an item is closed, the browser could no longer point at what is wrong in it.
  const isValid = () =>
    [...(list.current?.querySelectorAll<HTMLInputElement>("input, select") ?? [])].every((i) =>
      i.reportValidity(),
    );
  const remove = (index: number) => {
    setOpened(undefined);
    onItems(items.filter((_, other) => other !== index));
  };
  return (
    <fieldset class="edit-list" ref={list}>
      <legend>{label}</legend>
      <ul class="lines">
        {items.map((item, index) => (
          <li key={index}>
            <span>
              <b>{item.name}</b> <small>{summary(item)}</small>
            </span>
            <button
              type="button"
              class="quiet"
              aria-expanded={index === opened}
              aria-label={`Edit ${item.name}`}
              onClick={() => isValid() && setOpened(index === opened ? undefined : index)}
            >
              Edit
            </button>
            <button
              type="button"
              class="quiet"
              aria-label={`Remove ${item.name}`}
              onClick={() => remove(index)}
            >
              Remove
            </button>
            {index === opened && (
              <div class="stack">
                {fields(item, (changed) => onItems(items.with(index, { ...item, ...changed })))}
              </div>
            )}
          </li>
        ))}
      </ul>
      <button
        type="button"
        class="chip"
        onClick={() => {
          if (!isValid()) return;
          setOpened(items.length);
          onItems([...items, blank()]);
        }}
      >
        Add {one}
      </button>
    </fieldset>
  );
}
