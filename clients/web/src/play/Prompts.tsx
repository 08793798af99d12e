import { command, Phase, type Prompt, PromptKind } from "@turnlog/client";
import { useLayoutEffect, useRef } from "preact/hooks";

import { EndDialog } from "../dialogs/occasional.js";
import { SimulateDialog } from "../dialogs/SimulateDialog.js";
import { combatants, isGameMaster, owed, stanceOf, standing } from "../round/reading.js";
import { Declaring } from "./Declaring.js";
import { Rolls } from "./Rolls.js";
import { rowsOf } from "./rows.js";
import { useTable } from "./table.js";
import { ActionButtons, isPartOfTurn, Turns } from "./Turns.js";

const MOST_OFFERS = 2;
const MOST_OPTIONS = 8;
// These have a part of the panel to themselves. The others are a sentence with its answers.
const SET_APART = [PromptKind.DECLARE, PromptKind.ROLL, PromptKind.TURN];

function Answers({ prompt }: { prompt: Prompt }) {
  const { view, shortcuts, act, open } = useTable();
  if (prompt.kind !== PromptKind.CHOOSE) {
    const starts = prompt.kind === PromptKind.START;
    const step = starts ? command("startFight", {}) : command("moveOn", { turn: view.turn });
    return (
      <>
        {starts && view.combatants.length > 0 && (
          <button type="button" onClick={() => open(<SimulateDialog />)}>
            How hard is it?
          </button>
        )}
        <button type="button" class="primary" onClick={() => act(step)}>
          {starts ? "Start the fight" : "Move on"}
        </button>
      </>
    );
  }
  const [row] = rowsOf(combatants(view, prompt.combatantIds.slice(0, 1)), [prompt], () => "");
  return (
    <>
      {row && <ActionButtons row={row} keyed={shortcuts && prompt === owed(view)[0]} />}
      {prompt.options.map(({ id: optionId, label }, index) => (
        <button
          key={optionId}
          type="button"
          class={prompt.actions.length && index ? "quiet" : ""}
          onClick={() => act(command("choose", { promptId: prompt.id, optionId }))}
        >
          {label}
        </button>
      ))}
    </>
  );
}

function PromptList({ prompts }: { prompts: Prompt[] }) {
  if (!prompts.length) return null;
  return (
    <ul class="prompt-list">
      {prompts.map((prompt) => (
        <li key={prompt.id} class={prompt.optional ? "optional" : ""}>
          <span>{prompt.text}</span>
          <div class="row" role="group" aria-label={prompt.text}>
            <Answers prompt={prompt} />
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

/** The fight does not end by itself, since more foes may come. */
function Decided() {
  const { view, open } = useTable();
  const foes = view.combatants.filter((who) => stanceOf(view, who.sheet?.side) === "hostile");
  const running = view.phase === Phase.INITIATIVE || view.phase === Phase.TURNS;
  if (!isGameMaster(view) || !running || !foes.length || standing(foes).length) return null;
  return (
    <p class="row decided">
      No foe is standing.
      <button type="button" onClick={() => open(<EndDialog />)}>
        End the fight…
      </button>
    </p>
  );
}

/** What the fight waits for from the viewer, and what it offers them. */
export function Prompts() {
  const { view } = useTable();
  const due = owed(view);
  const ofKind = (kind: PromptKind) => due.filter((prompt) => prompt.kind === kind);
  const mine = view.prompts.filter((prompt) => prompt.yours);
  const rolls = mine.filter(({ kind }) => kind === PromptKind.ROLL);
  const turnOffers = mine.filter((prompt) => isPartOfTurn(view, prompt));
  const questions = mine.filter((prompt) => !SET_APART.includes(prompt.kind) && !turnOffers.includes(prompt));
  // One for the game master alone, such as how an attack came out, is never folded away.
  const isOffer = ({ optional, combatantIds, options }: Prompt) =>
    optional && (combatantIds.length > 0 || options.length > MOST_OPTIONS);

  // An answered prompt takes its button with it. The keyboard's place must not go too.
  const panel = useRef<HTMLElement>(null);
  const hadFocus = panel.current?.matches(":focus-within");
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body) panel.current?.focus({ preventScroll: true });
  });

  const declarations = ofKind(PromptKind.DECLARE);
  return (
    <section class="prompts" aria-label="What to do" tabIndex={-1} ref={panel}>
      {view.phase === Phase.INITIATIVE && <Declaring key={view.round} prompts={declarations} />}
      <Turns prompts={ofKind(PromptKind.TURN)} offers={turnOffers} />
      <PromptList prompts={questions.filter((prompt) => !isOffer(prompt))} />
      {rolls.length > 0 && (
        <Rolls prompts={rolls} leading={!declarations.length && view.phase !== Phase.SETUP} />
      )}
      <Decided />
      <Offers prompts={questions.filter(isOffer)} />
    </section>
  );
}
