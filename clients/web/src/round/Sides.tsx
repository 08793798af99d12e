import { type CombatantView, Health, TurnStatus, type View, Visibility } from "@turnlog/client";

import { effectName } from "./actions.js";
import { healthOf, lasting, marksOf, nameOf, stanceOf } from "./reading.js";
import { statusOf } from "./statuses.js";
import { Token } from "./Token.js";

interface Props {
  view: View;
  onOpen?: (who: CombatantView) => void;
  onHitPoints?: (who: CombatantView) => void;
}

// How full the bar is drawn when only the word is known.
const ROUGHLY: Partial<Record<Health, number>> = {
  [Health.UNHURT]: 1,
  [Health.HURT]: 0.75,
  [Health.BLOODIED]: 0.35,
};

function HitPoints({ who }: { who: CombatantView }) {
  const { hp, maxHp, tempHp = 0, health = Health.UNSPECIFIED } = who.vitals ?? {};
  const share = hp !== undefined && maxHp ? hp / maxHp : (ROUGHLY[health] ?? 0);
  return (
    <>
      <span class={hp === undefined ? "word" : ""}>
        {hp === undefined ? healthOf(who) : <b>{hp}</b>}
        {hp !== undefined && maxHp !== undefined && `/${maxHp}`}
        {tempHp > 0 && ` +${tempHp}`}
      </span>
      <span class={`bar ${healthOf(who)}`}>
        <i style={{ width: `${share * 100}%` }} />
      </span>
    </>
  );
}

export function Member({ view, who, onOpen, onHitPoints }: Props & { who: CombatantView }) {
  const { sheet } = who;
  const state = statusOf(who);
  const hidden = sheet?.visibility === Visibility.HIDDEN || sheet?.visibility === Visibility.ON_FIRST_TURN;
  return (
    <li class={`member ${who.vitals?.defeated ? "out" : ""}`} data-status={state}>
      <Token view={view} who={who} />
      <div class="about">
        {onOpen ? (
          <button type="button" class="name plain" onClick={() => onOpen(who)}>
            {nameOf(who)}
          </button>
        ) : (
          <span class="name">{nameOf(who)}</span>
        )}
        <div class="tags">
          {who.yours && <span class="tag you">you</span>}
          {state && <span class="state">{state}</span>}
          {who.vitals?.health === Health.DOWN && who.vitals.hp !== undefined && <span>{healthOf(who)}</span>}
          {marksOf(who.vitals).map((mark) => (
            <span key={mark} class="tag mark">
              {mark}
            </span>
          ))}
          {sheet?.armorClass !== undefined && <span class="armor">AC {sheet.armorClass}</span>}
          {hidden && <span class="tag">hidden</span>}
          {sheet?.surprised && view.round <= 1 && <span class="tag">surprised</span>}
          {who.reacted && <span class="tag">reacted</span>}
          {who.declared && <em title={who.declared}>{who.declared}</em>}
          {who.effects.map((effect) => (
            <span key={effect.id} class="tag spell" title={lasting(view, effect)}>
              {effectName(effect)}
            </span>
          ))}
        </div>
      </div>
      {onHitPoints ? (
        <button type="button" class="hp quiet" onClick={() => onHitPoints(who)}>
          <span class="spoken">Damage or heal {nameOf(who)}: </span>
          <HitPoints who={who} />
        </button>
      ) : (
        <span class="hp">
          <HitPoints who={who} />
        </span>
      )}
    </li>
  );
}

/** Everyone by side, with where each stands in the round. */
export function Sides(props: Props) {
  const { view } = props;
  if (!view.combatants.length) return <p class="empty">Nobody is here yet.</p>;
  return (
    <div class="sides">
      {view.sides.map(({ name }) => {
        const members = view.combatants.filter((who) => who.sheet?.side === name);
        const standing = members.filter((who) => who.vitals?.health !== Health.DOWN);
        const waiting = members.filter((who) => who.status === TurnStatus.TO_COME).length;
        return (
          members.length > 0 && (
            <div key={name} class={`side ${stanceOf(view, name)}`}>
              <h3>
                {name}
                <small>
                  {waiting ? `${waiting} of ${standing.length} waiting` : `${standing.length} standing`}
                </small>
              </h3>
              <ul>
                {members.map((who) => (
                  <Member key={who.id} {...props} who={who} />
                ))}
              </ul>
            </div>
          )
        );
      })}
    </div>
  );
}
