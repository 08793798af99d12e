import { command, type CommandInit, type Prompt, PromptKind } from "@turnlog/client";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { ActionDialog } from "../dialogs/ActionDialog.js";
import { mayEnterFaces } from "../dialogs/actors.js";
import { FacesDialog } from "../dialogs/DiceDialog.js";
import { combatants, listed, nameOf, owed } from "../round/reading.js";
import { Declaring } from "./Declaring.js";
import { useTable } from "./table.js";

const MOST_OFFERS = 2;
const MOST_OPTIONS = 8;

function allOf({ length }: Prompt[]): string {
  return length === 2 ? "both" : `all ${length}`;
}

/** The second half of a double click would land on the next turn's button. */
function Step({
  does,
  primary,
  children,
}: {
  does: CommandInit;
  primary?: boolean;
  children: ComponentChildren;
}) {
  const { act } = useTable();
  return (
    <button
      type="button"
      class={primary ? "primary" : ""}
      onClick={({ detail }) => detail === 2 || act(does)}
    >
      {children}
    </button>
  );
}

function Answers({ prompt, alone }: { prompt: Prompt; alone: boolean }) {
  const { view, open } = useTable();
  const {
    id: promptId,
    combatantIds: [combatantId = ""],
  } = prompt;
  const primary = alone && !prompt.optional;
  switch (prompt.kind) {
    case PromptKind.START:
      return (
        <Step primary does={command("startFight", {})}>
          Start the fight
        </Step>
      );
    case PromptKind.MOVE_ON:
      return (
        <Step primary does={command("moveOn", { turn: view.turn })}>
          Move on
        </Step>
      );
    case PromptKind.TURN:
      return (
        <>
          <button type="button" onClick={() => open(<ActionDialog actorId={combatantId} prompt={prompt} />)}>
            Record action
          </button>
          <Step primary={primary} does={command("endTurn", { turn: view.turn, combatantId })}>
            End turn
          </Step>
        </>
      );
    case PromptKind.ROLL:
      return (
        <>
          {prompt.dice && mayEnterFaces(view) && (
            <button type="button" class="quiet" onClick={() => open(<FacesDialog prompt={prompt} />)}>
              Enter dice
            </button>
          )}
          <Step primary={primary} does={command("rollDue", { promptId })}>
            Roll {prompt.dice}
          </Step>
        </>
      );
    default:
      return (
        <>
          {prompt.options.map(({ id: optionId, label }) => (
            <Step key={optionId} does={command("choose", { promptId, optionId })}>
              {label}
            </Step>
          ))}
        </>
      );
  }
}

function PromptList({ prompts }: { prompts: Prompt[] }) {
  if (!prompts.length) return null;
  return (
    <ul class="prompt-list">
      {prompts.map((prompt) => (
        <li key={prompt.id} class={prompt.optional ? "optional" : ""}>
          <span>{prompt.text}</span>
          <div class="row" role="group" aria-label={prompt.text}>
            <Answers
              prompt={prompt}
              alone={prompts.filter((other) => other.kind === prompt.kind).length === 1}
            />
          </div>
        </li>
      ))}
    </ul>
  );
}

/** What may be done but holds nothing up. It is folded away when it would crowd out what does. */
function Offers({ prompts }: { prompts: Prompt[] }) {
  const list = <PromptList prompts={prompts} />;
  if (prompts.length <= MOST_OFFERS && prompts.every(({ options }) => options.length <= MOST_OPTIONS))
    return list;
  return (
    <details>
      <summary>
        {prompts.length > 1 ? `${prompts.length} things that can be done now` : prompts[0]?.text}
      </summary>
      {list}
    </details>
  );
}

/** What the fight waits for from the viewer, what it offers them, and whom else it waits for. */
export function Prompts() {
  const { view } = useTable();
  const due = owed(view);
  const ofKind = (kind: PromptKind) => due.filter((prompt) => prompt.kind === kind);
  const idsOf = (prompts: Prompt[]) => prompts.flatMap((prompt) => prompt.combatantIds);
  const [declarations, rolls, turns] = [
    ofKind(PromptKind.DECLARE),
    ofKind(PromptKind.ROLL),
    ofKind(PromptKind.TURN),
  ];
  const offers = view.prompts.filter(
    ({ yours, optional, kind }) => yours && optional && kind !== PromptKind.DECLARE,
  );
  const others = view.prompts.filter(
    ({ yours, optional, kind }) => !yours && !optional && kind !== PromptKind.TURN,
  );
  const awaited = [...new Set(combatants(view, idsOf(others)).map(nameOf))];

  // An answered prompt takes its button with it. The keyboard's place must not go too.
  const panel = useRef<HTMLElement>(null);
  const hadFocus = panel.current?.matches(":focus-within");
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body) panel.current?.focus({ preventScroll: true });
  });

  return (
    <section class="prompts" aria-label="What to do" tabIndex={-1} ref={panel}>
      {declarations.length > 0 && (
        <Declaring
          key={view.round}
          due={combatants(view, idsOf(declarations))}
          repeatable={idsOf(declarations.filter((prompt) => prompt.canRepeat))}
        />
      )}
      {(rolls.length > 1 || turns.length > 1) && (
        <div class="row end">
          {rolls.length > 1 && (
            <Step primary does={command("rollDue", {})}>
              Roll {allOf(rolls)}
            </Step>
          )}
          {turns.length > 1 && (
            <Step primary does={command("endTurn", { turn: view.turn })}>
              End {allOf(turns)} turns
            </Step>
          )}
        </div>
      )}
      <PromptList prompts={due.filter(({ kind }) => kind !== PromptKind.DECLARE)} />
      <Offers prompts={offers} />
      {others.length > 0 && !due.length && (
        <p class="waiting-for">{awaited.length ? `Waiting for ${listed(awaited, 5)}` : others[0]?.text}…</p>
      )}
    </section>
  );
}
