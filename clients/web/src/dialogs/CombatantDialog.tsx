import { type CombatantView, command, type CommandInit, type Effect, Health, Phase } from "@turnlog/client";

import { Problem, useAttempt } from "../controls/attempt.js";
import { Dialog } from "../controls/Dialog.js";
import { useTable } from "../play/table.js";
import { effectName, mayActOutOfTurn, viewOf } from "../round/actions.js";
import { combatant, conditionOf, isGameMaster, lasting, mayWound, nameOf } from "../round/reading.js";
import { statusOf } from "../round/statuses.js";
import { ActionDialog } from "./ActionDialog.js";
import { Corrections } from "./Corrections.js";
import { DeclareDialog } from "./DeclareDialog.js";
import { EffectDialog } from "./EffectDialog.js";
import { SheetDialog } from "./SheetDialog.js";

interface PartProps {
  who: CombatantView;
  /** True when the viewer may act for them. */
  plays: boolean;
  run: (does: CommandInit) => void;
}

function Effects({ who, plays, run }: PartProps) {
  const { view, ruleset } = useTable();
  const details = (effect: Effect) => {
    const { damage, healing, save, saveDc } = effect.recurring ?? {};
    return [
      lasting(view, effect),
      damage && `${damage} each turn`,
      healing && `regains ${healing} each turn`,
      save && `${saveDc ? `DC ${saveDc} ` : ""}${save} save ends`,
      effect.concentration && "concentration",
      effect.secret && "secret",
    ].filter(Boolean);
  };
  return who.effects.map((effect) => (
    <li key={effect.id}>
      <span>
        <b>{effectName(effect)}</b>{" "}
        <small>
          {details(effect).join(", ")}.{" "}
          {ruleset?.conditions.find(({ id }) => id === effect.condition)?.summary}
        </small>
      </span>
      {(plays || combatant(view, effect.sourceId)?.yours) && (
        <button
          type="button"
          aria-label={`End ${effect.name}`}
          onClick={() => run(command("removeEffect", { effectId: effect.id }))}
        >
          End
        </button>
      )}
    </li>
  ));
}

function Counters({ who, plays, run }: PartProps) {
  return who.counters.map(({ name, left, max }) => {
    const button = (label: string, spend: number, disabled: boolean) => (
      <button
        type="button"
        aria-label={`${label} one of ${name}`}
        disabled={disabled}
        onClick={() =>
          run(command("setCounter", { combatantId: who.id, name, to: { case: "spend", value: spend } }))
        }
      >
        {label}
      </button>
    );
    return (
      <li key={name}>
        <span>
          <b>{name}</b> {left} of {max}
        </span>
        {plays && button("Spend", 1, !left)}
        {plays && button("Restore", -1, left === max)}
      </li>
    );
  });
}

/** How someone stands, and what can be done for them out of turn. */
export function CombatantDialog({ combatantId }: { combatantId: string }) {
  const { view, system, send, open, close } = useTable();
  const { attempt, error } = useAttempt();
  const who = combatant(view, combatantId);
  if (!who) {
    return (
      <Dialog title="Gone" onClose={close}>
        <p>They are no longer to be seen in this fight.</p>
      </Dialog>
    );
  }
  const { sheet, vitals } = who;
  const master = isGameMaster(view);
  const plays = master || who.yours;
  const run = (does: CommandInit) => attempt(() => send(does));
  const concentrates = view.combatants.some(({ effects }) =>
    effects.some((effect) => effect.concentration && effect.sourceId === combatantId),
  );
  const dying = vitals?.health === Health.DOWN && !vitals.defeated && !vitals.stable;
  const between = view.phase === Phase.PARTY;
  const declares = view.phase !== Phase.TURNS && !between && Boolean(system?.declaration?.fields.length);
  const remove = () =>
    attempt(() => send(command("removeCombatants", { combatantIds: [combatantId] })).then(close));
  const button = (label: string, onClick: () => void, style = "") => (
    <button type="button" class={style} onClick={onClick}>
      {label}
    </button>
  );

  return (
    <Dialog title={nameOf(who)} onClose={close}>
      <p>
        {[
          sheet?.side,
          sheet?.challengeRating && `challenge ${sheet.challengeRating}`,
          conditionOf(vitals),
          statusOf(who),
          who.declared && `declared ${who.declared}`,
        ]
          .filter(Boolean)
          .join(" · ")}
      </p>
      <div class="row">
        {dying &&
          mayWound(view) &&
          button("Stabilize", () => run(command("stabilize", { targetId: combatantId })))}
        {plays &&
          mayActOutOfTurn(who) &&
          view.phase === Phase.TURNS &&
          button("React", () => open(<ActionDialog among={[who]} outOfTurn />))}
        {plays &&
          !who.unable &&
          declares &&
          button(who.declared ? "Change the declaration" : "Declare", () =>
            open(<DeclareDialog among={[who]} />),
          )}
        <Corrections who={who} />
        {(master || view.combatants.some(({ yours }) => yours)) &&
          button("Add an effect", () => open(<EffectDialog bearerId={combatantId} />))}
        {plays &&
          concentrates &&
          button("Drop concentration", () => run(command("dropConcentration", { combatantId })))}
        {(master || (between && plays)) && button("Edit the sheet", () => open(<SheetDialog who={who} />))}
      </div>
      <Problem error={error} />
      <ul class="lines">
        <Effects who={who} plays={plays} run={run} />
        <Counters who={who} plays={plays} run={run} />
        {sheet?.actions.map((action) => (
          <li key={action.name}>
            <span>
              <b>{action.name}</b> {viewOf(who, action)?.summary} <small class="prose">{action.text}</small>
            </span>
          </li>
        ))}
      </ul>
      {sheet?.note && <p class="caution">{sheet.note}</p>}
      {master && button(`Remove from the ${between ? "party" : "fight"}`, remove, "quiet danger")}
    </Dialog>
  );
}
