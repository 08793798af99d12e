import { command, type CombatantView } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Form } from "../controls/Dialog.js";
import { Picker } from "../controls/Picker.js";
import { SystemForm, type Values } from "../controls/SystemForm.js";
import { listed, nameOf } from "../round/reading.js";
import { useTable } from "./table.js";

interface Props {
  due: CombatantView[];
  /** Those among them who have an earlier declaration to repeat. */
  repeatable?: string[];
  onDone?: () => void;
}

/** One form for all who have to declare. It starts on the first of them, with the rest of their group. */
export function Declaring({ due, repeatable = [], onDone }: Props) {
  const { view, system, send, act } = useTable();
  const [picks, setPicks] = useState<string[]>();
  const [declaration, setDeclaration] = useState<Values>({});
  const [sent, setSent] = useState(0);
  const [refused, setRefused] = useState(false);

  const first = due[0];
  const alike = (who: CombatantView) =>
    who === first || (first?.sheet?.group && who.sheet?.group === first.sheet.group);
  const picked = due.filter((who) => (picks && due.length > 1 ? picks.includes(who.id) : alike(who)));
  const combatantIds = picked.map((who) => who.id);
  const round = view.round;
  const declare = async () => {
    try {
      await send(command("declare", { combatantIds, declaration, round }));
    } catch (refusal) {
      // It may ask for a field that is folded away.
      setRefused(true);
      throw refusal;
    }
    setRefused(false);
    setPicks(undefined);
    setDeclaration({});
    setSent(sent + 1);
    onDone?.();
  };
  const again = (ids: string[]) => {
    act(command("declare", { combatantIds: ids, repeat: true, round }));
    setPicks(undefined);
  };
  const declareNothing = () => {
    act(command("declare", { combatantIds, nothing: true, round }));
    setPicks(undefined);
    onDone?.();
  };

  return (
    <Form
      action={picked.length ? `Declare for ${listed(picked.map(nameOf), 2)}` : "Declare"}
      disabled={!picked.length}
      onSubmit={declare}
      buttons={
        <>
          {picked.length > 0 && combatantIds.every((id) => repeatable.includes(id)) && (
            <button type="button" onClick={() => again(combatantIds)}>
              Same as before
            </button>
          )}
          {repeatable.length > 1 && (
            <button type="button" onClick={() => again(repeatable)}>
              All {repeatable.length} as before
            </button>
          )}
          <button type="button" class="quiet" disabled={!picked.length} onClick={declareNothing}>
            Declare nothing
          </button>
        </>
      }
    >
      {due.length > 1 && <Picker label="Who declares" among={due} picked={combatantIds} onPick={setPicks} />}
      <SystemForm
        key={sent}
        brief
        unfolded={refused}
        form={system?.declaration}
        values={declaration}
        onValues={(values) => {
          // What is being filled in must not pass to the next in line if a player declares meanwhile.
          setPicks(combatantIds);
          setDeclaration(values);
        }}
      />
    </Form>
  );
}
