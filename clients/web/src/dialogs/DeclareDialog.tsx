import { type CombatantView, command, type Field, Phase, TurnlogError } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Problem, useAttempt } from "../controls/attempt.js";
import { OneOf, spelt } from "../controls/chips.js";
import { Dialog, Form } from "../controls/Dialog.js";
import { Picker } from "../controls/Picker.js";
import { meets, SystemForm, type Values } from "../controls/SystemForm.js";
import { useTable } from "../play/table.js";
import { viewOf } from "../round/actions.js";
import { combatants, isGameMaster, labelOf } from "../round/reading.js";
import { DeclarationOdds } from "./DeclarationOdds.js";

interface Props {
  /** One combatant, or members of one group. */
  among: CombatantView[];
  /** The saved actions to offer. By default, all on the sheet that are taken in a turn. */
  actions?: string[];
  /** A saved action that lacked something which the system asks for. */
  refused?: { action: string; error: Error };
}

/** A declaration by the system's own form, alone or added to a saved action. */
export function DeclareDialog({ among, actions, refused }: Props) {
  const { view, system, odds, send, close } = useTable();
  const [round] = useState(view.round);
  const [combatantIds, setCombatantIds] = useState(among.map((who) => who.id));
  const [action, setAction] = useState(refused?.action);
  const [typed, setTyped] = useState<Values>({});
  // The game master is told that dice are known before the same button overrides that.
  const [tooLate, setTooLate] = useState(false);
  const override = isGameMaster(view) && (tooLate || view.phase === Phase.TURNS);
  const { attempt, error } = useAttempt();
  const onSheet = among[0]?.sheet?.actions.filter((saved) => viewOf(among[0], saved)?.declarable) ?? [];
  const names = actions ?? onSheet.map(({ name }) => name);
  const matters = ({ onlyIf }: Field) => {
    // The page cannot know what a saved action fills in, so with one it leaves no such field out.
    if (!onlyIf || (!onlyIf.form && action)) return true;
    const traits = among.map((who) => who.sheet?.traits);
    const forms = onlyIf.form === "traits" ? traits : [onlyIf.form === "options" ? view.options : typed];
    return forms.some((values) => meets(values, onlyIf));
  };
  const fields = system?.declaration?.fields.filter(matters) ?? [];
  const declaration = Object.fromEntries(
    Object.entries(typed).filter(([key]) => fields.some(({ name }) => name === key)),
  );
  const nobody = !combatantIds.length;
  const declare = (what: { action?: string; declaration?: Values; nothing?: boolean }) =>
    send(command("declare", { combatantIds, round, override, ...what })).then(close, (failure: Error) => {
      const diceKnown = failure instanceof TurnlogError && failure.reason === "ALREADY_ROLLED";
      if (!diceKnown || !isGameMaster(view)) throw failure;
      setTooLate(true);
    });
  const nothing = () => attempt(() => declare({ nothing: true }));
  const verb = override ? "Override" : "Declare";
  return (
    <Dialog title={`${labelOf(among)}: declare`} wide onClose={close}>
      <Form
        action={nobody ? verb : `${verb} for ${labelOf(combatants(view, combatantIds))}`}
        disabled={nobody}
        initialError={refused?.error}
        onSubmit={() => declare({ action, declaration })}
        footer={
          <>
            {odds && !override && combatantIds[0] && (
              <DeclarationOdds combatantId={combatantIds[0]} action={action} declaration={declaration} />
            )}
            {override && (
              <p class="caution" role="alert">
                Dice are known already. They stand, and the log records this change as an override.
              </p>
            )}
            <Problem error={error} />
          </>
        }
        buttons={
          <button type="button" class="quiet" disabled={nobody} onClick={nothing}>
            Declare nothing
          </button>
        }
      >
        {among.length > 1 && (
          <Picker
            label="Who declares"
            tapsOnly
            among={among}
            picked={combatantIds}
            onPick={setCombatantIds}
          />
        )}
        {names.length > 0 && (
          <OneOf
            label="Saved action"
            choices={spelt(names)}
            chosen={action}
            onChoice={(name) => setAction(name === action ? undefined : name)}
          />
        )}
        <SystemForm compact form={{ fields }} values={typed} onValues={setTyped} />
      </Form>
    </Dialog>
  );
}
