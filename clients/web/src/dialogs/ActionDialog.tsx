import {
  type Action,
  ActionSchema,
  type CombatantView,
  command,
  create,
  type Option,
  OutOfTurn,
  Phase,
} from "@turnlog/client";
import { useState } from "preact/hooks";

import { OneOf, spelt } from "../controls/chips.js";
import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Select } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import type { Values } from "../controls/SystemForm.js";
import { oddsOf } from "../play/odds.js";
import { useTable } from "../play/table.js";
import { outOfTurnActions, rollsToHit, viewOf } from "../round/actions.js";
import { attackInWords } from "../round/chances.js";
import { outcomeOf } from "../round/outcomes.js";
import { combatants, counted, isGameMaster, labelOf, listed, nameOf, standing } from "../round/reading.js";
import { ActionBasics } from "../sheet/ActionFields.js";
import { RealDice, useRealDice } from "./actors.js";
import { Circumstances } from "./Circumstances.js";

interface Props {
  /** One combatant, or members of one group. */
  among: CombatantView[];
  /** A saved action. Without one, it is made up. */
  name?: string;
  /** The kinds of action that are open. By default, all of the system's. */
  kinds?: Option[];
  /** It is not their turn, so a saved action is chosen here, as a reaction or a legendary action. */
  outOfTurn?: boolean;
}

/** The other side first for an action that harms, and the actor's own for one that helps. */
function likelyFirst(everyone: CombatantView[], side: string | undefined, harms: boolean): CombatantView[] {
  const rank = (who: CombatantView) => Number((who.sheet?.side === side) === harms);
  return (harms ? standing(everyone) : everyone).toSorted((a, b) => rank(a) - rank(b));
}

/** Takes an action from its targets to its dice, in one request. */
export function ActionDialog({ among, name: given, kinds, outOfTurn = false }: Props) {
  const { view, system, ruleset, odds, send, close } = useTable();
  // Between fights nobody is asked for dice.
  const inFight = view.phase !== Phase.PARTY;
  const askForFaces = useRealDice() && inFight;
  const sheet = among[0]?.sheet;
  const onSheet = among.flatMap((who) => who.sheet?.actions ?? []);
  const offered = outOfTurn ? among.flatMap(outOfTurnActions) : [];
  const choices = offered.toSorted((a, b) => Number(b.reaction) - Number(a.reaction));
  const [turn] = useState(view.turn);
  const [name, setName] = useState(given ?? choices[0]?.name ?? "");
  const [madeUp, setMadeUp] = useState(create(ActionSchema, { attack: true }));
  const [actorIds, setActorIds] = useState(among.map((who) => who.id));
  const [pickedIds, setPickedIds] = useState<string[]>([]);
  const [circumstances, setCircumstances] = useState<Values>({});

  const find = (wanted: string) => onSheet.find((saved) => saved.name.toLowerCase() === wanted.toLowerCase());
  const action: Action = find(name) ?? madeUp;
  const parts = [action, ...action.multiattack.flatMap((part) => find(part) ?? [])];
  const [attacks, saves] = [parts.some(rollsToHit), parts.some((part) => part.save)];
  const harms = attacks || saves || parts.some((part) => part.damage);
  const candidates = likelyFirst(view.combatants, sheet?.side, harms);
  const targets = combatants(view, pickedIds).filter((who) => candidates.includes(who));
  const targetIds = targets.map((who) => who.id);
  const openKinds = kinds ?? system?.actionKinds ?? [];
  const said = among.map((who) => viewOf(who, action)).find(Boolean);
  const reaction = outOfTurn && said?.outOfTurn !== OutOfTurn.BETWEEN_TURNS;
  const attackOdds = oddsOf(odds, actorIds[0], name)?.attacks ?? [];
  const chances = attackOdds.flatMap((attack) => {
    const meant = targets.filter((who) => attack.opponentIds.includes(who.id));
    return (meant.length > 0 && attackInWords(view, attack, labelOf(meant))) || [];
  });

  const objection = () => {
    if (harms && !targets.length) return "Pick a target.";
    // The service would make an attack for each target, and so give some a second.
    const tooMany = rollsToHit(action) && targets.length > actorIds.length;
    return tooMany
      ? `Pick at most ${counted(actorIds.length, "target")}: one for each who attacks.`
      : undefined;
  };
  const submit = (entries: Entries) =>
    send(
      command("useAction", {
        ...(name ? { name } : { madeUp: { ...madeUp, name: madeUp.name || (attacks ? "Attack" : "") } }),
        turn: reaction ? 0 : turn,
        reaction,
        actorIds,
        targetIds,
        circumstances,
        askForFaces,
        kind: entries.text("kind"),
        outcome: outcomeOf(entries.text("outcome")),
        rollSaves: entries.flag("rollSaves"),
      }),
    );
  // A player calls only a roll of their own, and only where they may enter rolls.
  const mayCall = isGameMaster(view) || (attacks && !view.settings?.forbidPlayerEnteredRolls);
  const verb = attacks ? "Attack" : targets.length ? "Use on" : "Use";
  return (
    <FormDialog
      title={`${labelOf(among)}: ${given ?? (outOfTurn ? "react" : "act")}`}
      action={`${verb} ${listed(targets.map(nameOf), 2)}`.trim()}
      disabled={!actorIds.length}
      objection={objection()}
      buttons={inFight && <RealDice />}
      onClose={close}
      onSubmit={submit}
    >
      {choices.length > 0 && (
        <OneOf
          label="With"
          choices={[...spelt(choices.map((saved) => saved.name)), { id: "", label: "Something else" }]}
          chosen={name}
          onChoice={setName}
        />
      )}
      {name ? (
        <p>{said?.summary}</p>
      ) : (
        <ActionBasics action={madeUp} onChange={(changed) => setMadeUp({ ...madeUp, ...changed })}>
          <Select
            label="Counts as"
            name="kind"
            choices={openKinds}
            none={openKinds.length > 1 ? "Whatever fits" : undefined}
          />
        </ActionBasics>
      )}
      {among.length > 1 && (
        <Picker label="Who" tapsOnly among={among} picked={actorIds} onPick={setActorIds} />
      )}
      <Picker
        label="Targets"
        single={rollsToHit(action) && among.length === 1}
        autofocus={Boolean(given)}
        among={candidates}
        picked={targetIds}
        onPick={setPickedIds}
      />
      {attackOdds.some(({ opponentIds }) => opponentIds.length) && (
        <small class="chances">
          {chances.length ? `Before circumstances, ${chances.join("; ")}.` : "Pick a target to see the odds."}
        </small>
      )}
      {saves && isGameMaster(view) && (attacks || targets.some((who) => who.sheet?.playerCharacter)) && (
        <Check label="Roll the players' saves for them" name="rollSaves" />
      )}
      {(attacks || saves) && (
        <Circumstances
          attackers={attacks ? combatants(view, actorIds) : []}
          attacked={attacks ? targets : []}
          values={circumstances}
          onValues={setCircumstances}
          more={mayCall ? "a known outcome" : undefined}
        >
          {mayCall && (
            <Select
              key={attacks}
              label="Outcome"
              name="outcome"
              choices={(attacks ? ruleset?.attackOutcomes : ruleset?.saveOutcomes) ?? []}
              none="Roll for it"
            />
          )}
        </Circumstances>
      )}
      <small class="prose">{action.text}</small>
    </FormDialog>
  );
}
