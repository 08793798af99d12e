import { type Attempt, command, Phase } from "@turnlog/client";
import { useState } from "preact/hooks";

import { OneOf } from "../controls/chips.js";
import { FormDialog } from "../controls/Dialog.js";
import { Input } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { outcomeOf, outcomeWord } from "../round/outcomes.js";
import { combatant, nameOf } from "../round/reading.js";

interface Props {
  /** Of the event that holds the outcome. */
  sequence: number;
  attempt: Attempt;
}

function OverruleDialog({ sequence, attempt }: Props) {
  const { view, ruleset, send, close } = useTable();
  const possible = (attempt.save ? ruleset?.saveOutcomes : ruleset?.attackOutcomes) ?? [];
  const others = possible.filter(({ id }) => outcomeOf(id) !== attempt.outcome);
  const [chosen, setChosen] = useState(others.length === 1 ? others[0]?.id : undefined);
  const target = nameOf(combatant(view, attempt.targetId));
  return (
    <FormDialog
      title={attempt.save ? `Overrule the save of ${target}` : `Overrule the attack on ${target}`}
      action="Overrule"
      disabled={!chosen}
      onClose={close}
      onSubmit={(entries) =>
        send(
          command("overrule", { sequence, outcome: outcomeOf(chosen ?? ""), reason: entries.text("reason") }),
        )
      }
    >
      <OneOf
        label={`It was a ${outcomeWord(attempt.outcome).toLowerCase()}. Make it a`}
        choices={others}
        chosen={chosen}
        onChoice={setChosen}
      />
      <Input
        label="Why"
        name="reason"
        placeholder="Half cover, Shield…"
        help="Players can read it in the log."
      />
    </FormDialog>
  );
}

/** For the game master alone, on an outcome that an overrule reaches. */
export function OverruleButton(props: Props) {
  const { view, open } = useTable();
  const reached = view.overruleFrom > 0 && props.sequence >= view.overruleFrom && !props.attempt.check;
  if (!reached || view.phase === Phase.ENDED) return null;
  return (
    <button type="button" class="quiet overrule" onClick={() => open(<OverruleDialog {...props} />)}>
      Overrule
    </button>
  );
}
