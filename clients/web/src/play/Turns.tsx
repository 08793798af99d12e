import { command, type Prompt } from "@turnlog/client";

import { ActionDialog } from "../dialogs/ActionDialog.js";
import { combatants } from "../round/reading.js";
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
        <button
          key={name}
          type="button"
          class={name === declared ? "chosen" : declared ? "quiet" : ""}
          aria-keyshortcuts={keyed ? digit(index) : undefined}
          onClick={() => open(<ActionDialog among={combatants(view, offered(row, name))} name={name} />)}
        >
          {name}
        </button>
      ))}
    </>
  );
}

/** A row for each who acts in this turn, with what they can do. */
export function Turns({ prompts }: { prompts: Prompt[] }) {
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
