import { Phase } from "@turnlog/client";

import { Dialog } from "../controls/Dialog.js";
import { useTable } from "../play/table.js";
import { effectLines, orderLines } from "../round/chances.js";
import { combatants, isGameMaster, labelOf } from "../round/reading.js";

const SAMPLED = "≈ marks a chance that was sampled, because the dice could not be counted out.";
const OF_PLAYERS =
  "These rest only on what you know, so they are against a typical action and your own armour class.";
const OF_THE_GAME_MASTER =
  "A foe who has not declared is taken to repeat their last action, or to use their first.";

function Lines({ lines }: { lines: string[] }) {
  return (
    <td>
      {lines.map((line, index) => (
        <p key={index}>{line}</p>
      ))}
    </td>
  );
}

/** All the odds of those who are choosing, of which a button has room for a few. */
export function OddsDialog() {
  const { view, odds, close } = useTable();
  const known = [...(odds ?? [])];
  const alike = [...new Set(odds?.values())].map((actions) => ({
    actions,
    ids: known.flatMap(([id, theirs]) => (theirs === actions ? id : [])),
  }));
  return (
    <Dialog title="Odds" wide onClose={close}>
      {view.phase === Phase.TURNS && alike.some(({ actions }) => actions[0]?.order.length) && (
        <p>Chances in the order are for the next round.</p>
      )}
      {!alike.length && <p class="empty">There are none just now.</p>}
      {alike.map(({ ids, actions }) => (
        <table key={ids[0]} class="odds">
          <caption>{labelOf(combatants(view, ids))}</caption>
          <tbody>
            {actions.map((action, index) => (
              <tr key={index}>
                <th scope="row">
                  <b>{action.action || action.summary || "Their turn"}</b>
                  <small>{[action.declared && "declared", action.likely].filter(Boolean).join(" · ")}</small>
                </th>
                <Lines lines={orderLines(view, action)} />
                <Lines lines={effectLines(view, action)} />
              </tr>
            ))}
          </tbody>
        </table>
      ))}
      <small>
        {isGameMaster(view) ? OF_THE_GAME_MASTER : OF_PLAYERS} A target's chance is that of a hit, or of a
        failed save. {SAMPLED}
      </small>
    </Dialog>
  );
}
