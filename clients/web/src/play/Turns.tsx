import { command, type Prompt, PromptKind, type View } from "@turnlog/client";

import { ActionDialog } from "../dialogs/ActionDialog.js";
import { combatants, grouped } from "../round/reading.js";
import { ActionButton } from "./ActionButton.js";
import { digit, offered, type Row, rowsOf } from "./rows.js";
import { useTable } from "./table.js";

/** The saved actions that prompts offer, the declared one first. Each leads to its targets. */
export function ActionButtons({ row, keyed }: { row: Row; keyed: boolean }) {
  const { view, open } = useTable();
  const declared = row.prompts[0]?.declaredAction;
  const names = declared ? [declared, ...row.actions.filter((name) => name !== declared)] : row.actions;
  return (
    <>
      {names.map((name, index) => (
        <ActionButton
          key={name}
          name={name}
          combatantId={declared && name !== declared ? undefined : offered(row, name)[0]}
          style={name === declared ? "chosen" : declared ? "quiet" : ""}
          keyShortcut={keyed ? digit(index) : undefined}
          onClick={() => open(<ActionDialog among={combatants(view, offered(row, name))} name={name} />)}
        />
      ))}
    </>
  );
}

/** True for a single thing, such as to hold, that is offered to someone who is acting. */
export function isPartOfTurn(
  view: View,
  { kind, optional, options, actions, combatantIds }: Prompt,
): boolean {
  const [only, ...more] = combatantIds;
  const single = kind === PromptKind.CHOOSE && optional && options.length === 1 && !actions.length;
  return single && !more.length && view.activeCombatantIds.includes(only ?? "");
}

/** One button for what several members of a row are offered alike. */
function OfferButtons({ row, offers }: { row: Row; offers: Prompt[] }) {
  const { act } = useTable();
  const own = offers.filter(({ combatantIds }) => row.members.some(({ id }) => id === combatantIds[0]));
  const choose = ({ id, options }: Prompt) => command("choose", { promptId: id, optionId: options[0]?.id });
  return [...grouped(own, ({ options }) => options[0]?.label ?? "")].map(([label, alike]) => (
    <button key={label} type="button" class="quiet" onClick={() => act(...alike.map(choose))}>
      {label}
    </button>
  ));
}

/** A row for each who acts in this turn, with what they can do. */
export function Turns({ prompts, offers }: { prompts: Prompt[]; offers: Prompt[] }) {
  const { view, shortcuts, act, open } = useTable();
  const actors = combatants(
    view,
    prompts.flatMap((prompt) => prompt.combatantIds),
  );
  const rows = rowsOf(actors, prompts, (_, prompt) => `${prompt?.cannotAct} ${prompt?.declaredAction}`);
  if (!rows.length) return null;
  const alone = rows.length === 1;
  const endAll = command("endTurn", { turn: view.turn });
  const end = ({ members }: Row) =>
    alone ? [endAll] : members.map(({ id }) => command("endTurn", { turn: view.turn, combatantId: id }));
  return (
    <>
      <div class="rows turns">
        {rows.map((row, index) => {
          const kinds = row.prompts[0]?.options ?? [];
          return (
            <div key={row.key} role="group" aria-label={`Turn of ${row.label}`}>
              <span class="name">{row.label}</span>
              <div class="choices">
                <ActionButtons row={row} keyed={shortcuts && index === 0} />
                {!row.prompts[0]?.cannotAct ? (
                  <button
                    type="button"
                    class={row.actions.length ? "quiet" : ""}
                    onClick={() => open(<ActionDialog among={row.members} kinds={kinds} />)}
                  >
                    {row.actions.length ? "Other…" : "Act…"}
                  </button>
                ) : (
                  <span class="declared">cannot act this turn</span>
                )}
                <OfferButtons row={row} offers={offers} />
              </div>
              <button type="button" class={alone ? "primary" : ""} onClick={() => act(...end(row))}>
                End turn
              </button>
            </div>
          );
        })}
      </div>
      {!alone && (
        <div class="row end">
          <button type="button" class="primary" onClick={() => act(endAll)}>
            End {rows.length === 2 ? "both" : "all"} turns
          </button>
        </div>
      )}
    </>
  );
}
