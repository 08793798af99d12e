import type { ComponentChildren } from "preact";

import type { Choice } from "./fields.js";

export function Chip({
  on,
  onClick,
  children,
}: {
  on: boolean;
  onClick: () => void;
  children: ComponentChildren;
}) {
  return (
    <button type="button" class="chip" aria-pressed={on} onClick={onClick}>
      {children}
    </button>
  );
}

/** Choices that are their own labels. */
export function spelt(names: readonly string[]): Choice[] {
  return names.map((name) => ({ id: name, label: name }));
}

interface ChipsProps {
  label: string;
  help?: string;
  choices: readonly Choice[];
}

export function OneOf(props: ChipsProps & { chosen?: string; onChoice: (id: string) => void }) {
  const { label, help, choices, chosen, onChoice } = props;
  return (
    <fieldset class="whole">
      <legend>{label}</legend>
      <div class="chips">
        {choices.map((choice) => (
          <Chip key={choice.id} on={choice.id === chosen} onClick={() => onChoice(choice.id)}>
            {choice.label}
          </Chip>
        ))}
      </div>
      <small>{help}</small>
    </fieldset>
  );
}

/** Any of the choices, each any number of times. */
export function Tally(props: ChipsProps & { chosen: readonly string[]; onChosen: (ids: string[]) => void }) {
  const { label, help, choices, chosen, onChosen } = props;
  return (
    <fieldset class="whole">
      <legend>{label}</legend>
      <div class="chips">
        {choices.map(({ id, label }) => {
          const others = chosen.filter((other) => other !== id);
          const count = chosen.length - others.length;
          const add = () => onChosen([...chosen, id]);
          return (
            <span key={id} class="joined">
              <Chip on={count > 0} onClick={count ? () => onChosen(others) : add}>
                {label}
                {count > 1 && ` ×${count}`}
              </Chip>
              {count > 0 && (
                <button type="button" class="chip" aria-label={`${label} once more`} onClick={add}>
                  +
                </button>
              )}
            </span>
          );
        })}
      </div>
      <small>{help}</small>
    </fieldset>
  );
}
