import { command, type Prompt, TurnlogError } from "@turnlog/client";

import { DeclareDialog } from "../dialogs/DeclareDialog.js";
import { isGameMaster, playable } from "../round/reading.js";
import { Token } from "../round/Token.js";
import { ActionButton } from "./ActionButton.js";
import { digit, offered, type Row, rowsOf } from "./rows.js";
import { useTable } from "./table.js";

// With more actions than this, a phone has no room to spell out the odds of each.
const MOST_SPELT_OUT = 6;

const idsOf = (prompts: readonly Prompt[]) => prompts.flatMap((prompt) => prompt.combatantIds);

interface RowProps {
  row: Row;
  /** The digits press this row's buttons. */
  keyed: boolean;
  /** It is a player's only row. */
  alone: boolean;
  onDeclare: (combatantIds: string[], action?: string) => void;
}

function Choices({ row, keyed, alone, onDeclare }: RowProps) {
  const { open } = useTable();
  const repeatable = row.prompts.every((prompt) => prompt.canRepeat);
  const last = repeatable ? row.prompts[0]?.declaredAction : undefined;
  const repeat = () => onDeclare(idsOf(row.prompts));
  const key = (index: number) => (keyed ? digit(index) : undefined);
  const saved = row.actions.length;
  return (
    <>
      {row.actions.map((name, index) => (
        <ActionButton
          key={name}
          name={name}
          combatantId={offered(row, name)[0]}
          style={name === last ? "again" : ""}
          keyShortcut={key(index)}
          roomy={alone && saved <= MOST_SPELT_OUT}
          onClick={name === last ? repeat : () => onDeclare(offered(row, name), name)}
        />
      ))}
      {last === "" && (
        <button type="button" class="again" aria-keyshortcuts={key(saved)} onClick={repeat}>
          As before
        </button>
      )}
      <button
        type="button"
        class={saved || repeatable ? "quiet" : ""}
        aria-keyshortcuts={key(last === "" ? saved + 1 : saved)}
        onClick={() => open(<DeclareDialog among={row.members} actions={row.actions} />)}
      >
        {saved || repeatable ? "Other…" : "Declare…"}
      </button>
    </>
  );
}

/** A row for each who declares this round. It stays once they have, so that the others do not move. */
export function Declaring({ prompts }: { prompts: Prompt[] }) {
  const { view, shortcuts, declaringIds, send, report, open } = useTable();
  const due = new Set(idsOf(prompts));
  const rows = rowsOf(
    playable(view).filter((who) => due.has(who.id) || (who.declared && !who.vitals?.defeated)),
    prompts,
    (who, prompt) => (prompt ? `${prompt.canRepeat} ${prompt.declaredAction}` : who.declared),
  );
  if (!rows.length) return null;

  const round = view.round;
  const declare = (combatantIds: string[], action?: string, row?: Row) => {
    send(command("declare", { combatantIds, action, repeat: !action, round })).catch((error: Error) => {
      const incomplete = error instanceof TurnlogError && error.reason === "BAD_DECLARATION";
      if (!incomplete || !row || !action) return report(error);
      open(<DeclareDialog among={row.members} actions={row.actions} refused={{ action, error }} />);
    });
  };
  const isOpen = (row: Row) => row.prompts.length > 0 && !declaringIds.includes(row.key);
  const next = shortcuts ? rows.find(isOpen) : undefined;
  const repeatable = idsOf(prompts.filter((prompt) => prompt.canRepeat));

  return (
    <>
      <ul class="rows" aria-label="Declarations">
        {rows.map((row) => (
          <li key={row.key}>
            <Token view={view} who={row.members[0]} />
            <span class="name">{row.label}</span>
            <div class="choices" role="group" aria-label={`${row.label} declares`}>
              {isOpen(row) ? (
                <Choices
                  row={row}
                  keyed={row === next}
                  alone={rows.length === 1 && !isGameMaster(view)}
                  onDeclare={(ids, name) => declare(ids, name, row)}
                />
              ) : row.prompts.length ? (
                <span class="declared">…</span>
              ) : (
                <>
                  <span class="declared made">{row.members[0]?.declared}</span>
                  <button
                    type="button"
                    class="quiet"
                    onClick={() => open(<DeclareDialog among={row.members} />)}
                  >
                    Change
                  </button>
                </>
              )}
            </div>
          </li>
        ))}
      </ul>
      {repeatable.length > 0 && (
        <div class="row end">
          <button
            type="button"
            class="primary"
            aria-keyshortcuts={shortcuts ? "S" : undefined}
            onClick={() => declare(repeatable)}
          >
            Same as last round
          </button>
        </div>
      )}
    </>
  );
}
