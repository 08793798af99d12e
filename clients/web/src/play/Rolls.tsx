import { command, type Prompt } from "@turnlog/client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { faces } from "../controls/entries.js";
import { RealDice, useRealDice } from "../dialogs/actors.js";
import { combatants } from "../round/reading.js";
import { useTable } from "./table.js";

/** Enter goes on to the next empty box, so that a row of dice is typed as it is read out. */
function toNextBox(event: KeyboardEvent & { currentTarget: HTMLInputElement }) {
  const boxes = [...(event.currentTarget.form?.querySelectorAll("input") ?? [])];
  const next = boxes.slice(boxes.indexOf(event.currentTarget) + 1).find((box) => !box.value);
  if (event.key !== "Enter" || !next) return;
  event.preventDefault();
  next.focus();
}

/** All the rolls that are due or offered, in one strip. `leading` says that play waits for nothing else. */
export function Rolls({ prompts, leading }: { prompts: Prompt[]; leading: boolean }) {
  const { view, dialogOpen, send, act, report } = useTable();
  const realDice = useRealDice();
  const [typed, setTyped] = useState<Partial<Record<string, string>>>({});
  const filled = realDice ? prompts.filter(({ id }) => typed[id]?.trim()) : [];
  const several = prompts.length > 1;

  const form = useRef<HTMLFormElement>(null);
  const firstId = prompts[0]?.id;
  useLayoutEffect(() => {
    if (!realDice || !leading || dialogOpen || form.current?.querySelector("input:focus")) return;
    form.current?.querySelector("input")?.focus({ preventScroll: true });
  }, [realDice, leading, dialogOpen, firstId]);

  const enter = async () => {
    if (!filled.length) throw new Error("Type the face of each die that you rolled.");
    await send(
      ...filled.map(({ id }) => command("rollDue", { promptId: id, faces: faces(typed[id] ?? "") })),
    );
  };
  const roll = ({ id }: Prompt) => command("rollDue", { promptId: id });
  const ofFoes = prompts.filter(
    (prompt) => !combatants(view, prompt.combatantIds).some((who) => who.sheet?.playerCharacter),
  );
  const main = leading && !realDice ? "primary" : "";
  const rollButton = (prompt: Prompt) => (
    <button type="button" class={several ? "" : main} onClick={() => act(roll(prompt))}>
      Roll
    </button>
  );

  return (
    <form
      ref={form}
      class="rolls"
      aria-label="Dice that are due"
      onSubmit={(event) => {
        event.preventDefault();
        enter().catch(report);
      }}
    >
      <div class="strip">
        {prompts.map((prompt) => (
          <div
            key={prompt.id}
            class={prompt.options.length ? "whole" : ""}
            role="group"
            aria-label={prompt.text}
          >
            <span>
              {prompt.text} {realDice && <small>{prompt.diceText}</small>}
            </span>
            {realDice && prompt.dice && (
              <input
                aria-label={`Faces for ${prompt.text}`}
                inputMode="decimal"
                autocomplete="off"
                value={typed[prompt.id] ?? ""}
                onInput={({ currentTarget }) => setTyped({ ...typed, [prompt.id]: currentTarget.value })}
                onKeyDown={toNextBox}
              />
            )}
            {several && rollButton(prompt)}
            {prompt.options.map(({ id: optionId, label }) => (
              <button
                key={optionId}
                type="button"
                class="quiet"
                onClick={() => act(command("choose", { promptId: prompt.id, optionId }))}
              >
                {label}
              </button>
            ))}
          </div>
        ))}
      </div>
      <div class="row end">
        <RealDice />
        {ofFoes.length > 1 && ofFoes.length < prompts.length && (
          <button type="button" onClick={() => act(...ofFoes.map(roll))}>
            Roll all but the players'
          </button>
        )}
        {several ? (
          <button type="button" class={main} onClick={() => act(command("rollDue", {}))}>
            Roll {prompts.length === 2 ? "both" : `all ${prompts.length}`}
          </button>
        ) : (
          prompts.map(rollButton)
        )}
        {realDice && <button class={leading ? "primary" : ""}>Enter</button>}
      </div>
    </form>
  );
}
