import {
  type CombatantView,
  command,
  type CommandInit,
  Phase,
  SheetSchema,
  Visibility,
} from "@turnlog/client";
import { useState } from "preact/hooks";

import { Problem, useAttempt } from "../controls/attempt.js";
import { Dialog, Form } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, NumberInput } from "../controls/fields.js";
import { Declaring } from "../play/Declaring.js";
import { useTable } from "../play/table.js";
import { combatant, healthOf, isGameMaster, lasting, nameOf } from "../round/reading.js";
import { ActionDialog } from "./ActionDialog.js";
import { EffectDialog } from "./EffectDialog.js";
import { SheetFields, sheetFrom } from "./SheetFields.js";

/** Sends only what was changed here, so that damage dealt meanwhile is not written over. */
function changes(
  before: CombatantView,
  entries: Entries,
  sheet: ReturnType<typeof sheetFrom>,
): CommandInit[] {
  const { id: combatantId, vitals } = before;
  const old = {
    ...before.sheet,
    visibility: before.sheet?.visibility || Visibility.VISIBLE,
    traits: before.sheet?.traits ?? {},
  };
  const fields = (Object.keys(sheet) as (keyof typeof sheet)[])
    .filter((key) => JSON.stringify(sheet[key]) !== JSON.stringify(old[key]))
    .map((key) => SheetSchema.field[key].name);
  const ifNew = <T,>(value: T, was: T) => (value === was ? undefined : value);
  const corrected = {
    hp: ifNew(entries.number("hp"), vitals?.hp),
    tempHp: ifNew(entries.number("tempHp") ?? 0, vitals?.tempHp),
    defeated: ifNew(entries.flag("defeated"), vitals?.defeated),
  };
  const commands = fields.length ? [command("editCombatant", { combatantId, sheet, fields })] : [];
  if (Object.values(corrected).some((value) => value !== undefined)) {
    commands.push(command("setVitals", { combatantId, ...corrected }));
  }
  return commands;
}

function Editing({ who, onRemove }: { who: CombatantView; onRemove: () => void }) {
  const { send, close } = useTable();
  const [before] = useState(who);
  const [traits, setTraits] = useState(who.sheet?.traits ?? {});
  const save = async (entries: Entries) => {
    const commands = changes(before, entries, sheetFrom(entries, traits));
    if (commands.length) await send(...commands);
    close();
  };
  const remove = (
    <button type="button" class="danger" onClick={onRemove}>
      Remove from the fight
    </button>
  );
  return (
    <Form action="Save" onSubmit={save} buttons={remove}>
      <div class="fields narrow">
        <NumberInput label="Hit points now" name="hp" initial={who.vitals?.hp} />
        <NumberInput label="Temporary" name="tempHp" initial={who.vitals?.tempHp || ""} />
        <Check label="Defeated" name="defeated" initial={who.vitals?.defeated} />
      </div>
      <SheetFields sheet={who.sheet} traits={traits} onTraits={setTraits} />
    </Form>
  );
}

export function CombatantDialog({ combatantId }: { combatantId: string }) {
  const { view, system, send, open, close } = useTable();
  const { attempt, error } = useAttempt();
  const [declaring, setDeclaring] = useState(false);
  const who = combatant(view, combatantId);
  if (!who) return null;
  const master = isGameMaster(view);
  const plays = master || who.yours;
  const declares = plays && view.phase !== Phase.TURNS && Boolean(system?.declaration?.fields.length);
  const remove = () =>
    attempt(async () => {
      await send(command("removeCombatants", { combatantIds: [combatantId] }));
      close();
    });

  if (declaring) {
    return (
      <Dialog title={nameOf(who)} onClose={close}>
        <Declaring due={[who]} onDone={close} />
      </Dialog>
    );
  }
  return (
    <Dialog title={nameOf(who)} onClose={close}>
      <p>
        {[who.sheet?.side, healthOf(who), who.declared && `declared ${who.declared}`]
          .filter(Boolean)
          .join(" · ")}
      </p>
      {who.effects.length > 0 && (
        <ul class="lines">
          {who.effects.map((effect) => (
            <li key={effect.id}>
              <span>
                <b>{effect.name}</b>{" "}
                <small>
                  {lasting(view, effect)}
                  {effect.concentration && ", concentration"}
                  {effect.secret && ", secret"}
                </small>
              </span>
              {(plays || combatant(view, effect.sourceId)?.yours) && (
                <button
                  type="button"
                  aria-label={`End ${effect.name}`}
                  onClick={() => attempt(() => send(command("removeEffect", { effectId: effect.id })))}
                >
                  End
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      <div class="row">
        {(master || view.combatants.some(({ yours }) => yours)) && (
          <button type="button" onClick={() => open(<EffectDialog bearerId={combatantId} />)}>
            Add an effect
          </button>
        )}
        {plays && view.phase === Phase.TURNS && (
          <button type="button" onClick={() => open(<ActionDialog actorId={combatantId} />)}>
            Record a reaction
          </button>
        )}
        {declares && (
          <button type="button" onClick={() => setDeclaring(true)}>
            {who.declared ? "Change the declaration" : "Declare"}
          </button>
        )}
      </div>
      <Problem error={error} />
      {master && <Editing who={who} onRemove={remove} />}
    </Dialog>
  );
}
