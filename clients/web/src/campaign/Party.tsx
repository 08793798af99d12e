import { type CombatantView, command, FightStatus } from "@turnlog/client";

import { Dialog } from "../controls/Dialog.js";
import { ActionDialog } from "../dialogs/ActionDialog.js";
import { CombatantDialog } from "../dialogs/CombatantDialog.js";
import { DamageDialog } from "../dialogs/DamageDialog.js";
import { SheetDialog } from "../dialogs/SheetDialog.js";
import { useTable } from "../play/table.js";
import { isGameMaster, listed, mayWound, nameOf, playable } from "../round/reading.js";
import { Member } from "../round/Sides.js";
import { Transcript } from "../round/Transcript.js";
import { useCampaign } from "./live.js";
import { Panel } from "./Panel.js";
import { fightsThatAre, playersOf } from "./reading.js";
import { RestDialog } from "./RestDialog.js";
import { RowMenu } from "./RowMenu.js";
import { AddCharacterDialog, FromFileDialog, ImportSheetDialog } from "./sheets.js";

function Character({ who }: { who: CombatantView }) {
  const { view, act, open } = useTable();
  const campaign = useCampaign();
  const absent = campaign.absentIds.includes(who.id);
  const players = playersOf(campaign, who.id).map(({ name }) => name);
  const facts = [listed(players), ...who.counters.map(({ name, left, max }) => `${name} ${left}/${max}`)];
  const plays = isGameMaster(view) || who.yours;
  const peaceful = (plays && !who.unable ? (who.sheet?.actions ?? []) : []).filter(
    (_, index) => who.actions[index]?.betweenFights && !who.usedUp.includes(index),
  );
  return (
    <li class={absent ? "character absent" : "character"}>
      <ul>
        <Member
          view={view}
          who={who}
          onOpen={() => open(<CombatantDialog combatantId={who.id} />)}
          onHitPoints={mayWound(view) ? () => open(<DamageDialog targetId={who.id} heal />) : undefined}
        />
      </ul>
      <RowMenu
        name={nameOf(who)}
        items={[
          ...peaceful.map(({ name }) => ({
            label: `Use ${name}`,
            run: () => open(<ActionDialog among={[who]} name={name} />),
          })),
          plays && { label: "Edit the sheet", run: () => open(<SheetDialog who={who} />) },
          plays && { label: "Import the sheet", run: () => open(<ImportSheetDialog who={who} />) },
          plays && {
            label: absent ? "Take part again" : "Sit out the next fights",
            run: () => act(command("setAbsent", { combatantIds: [who.id], absent: !absent })),
          },
        ]}
      />
      <small>
        {absent && <span class="tag">sits out</span>} {facts.filter(Boolean).join(" · ")}
      </small>
    </li>
  );
}

/** What the latest healing or damage came to, with its dice, until anything else happens. */
function Outcome() {
  const events = useTable().revisions.at(-1)?.events ?? [];
  const told = events.filter(({ event }) => ["rolled", "healed", "damaged"].includes(event?.kind.case ?? ""));
  return (
    <p class="done" aria-live="polite">
      {told.map(({ text }) => text).join(" ")}
    </p>
  );
}

function LogDialog() {
  const { revisions, close } = useTable();
  return (
    <Dialog title="The party's log" onClose={close}>
      <div class="party-log">
        <Transcript revisions={revisions} />
      </div>
    </Dialog>
  );
}

export function Party() {
  const { view, act, open } = useTable();
  const running = fightsThatAre(useCampaign(), FightStatus.RUNNING).map(({ name }) => name);
  const master = isGameMaster(view);
  const wounds = mayWound(view) && playable(view).length > 0;
  const button = (label: string, onClick: () => void, more = {}) => (
    <button type="button" onClick={onClick} {...more}>
      {label}
    </button>
  );
  const tools = master && (
    <>
      {button("Add", () => open(<AddCharacterDialog />), { "aria-label": "Add a character" })}
      {button("From a file", () => open(<FromFileDialog />))}
    </>
  );
  const yoursFirst = view.combatants.toSorted((one, other) => Number(other.yours) - Number(one.yours));
  return (
    <Panel title="Party" tools={tools}>
      {running.length > 0 && (
        <p class="hint">This is the party outside {listed(running)}. A fight's wounds reach it at the end.</p>
      )}
      {!view.combatants.length && (
        <p class="hint">Nobody yet. {master && "Add the characters once, and every fight takes them."}</p>
      )}
      <ul>
        {yoursFirst.map((who) => (
          <Character key={who.id} who={who} />
        ))}
      </ul>
      <Outcome />
      {(view.combatants.length > 0 || view.undoRevision > 0) && (
        <div class="row fill" role="group" aria-label="Between fights">
          {wounds && button("Heal", () => open(<DamageDialog heal />))}
          {wounds && button("Rest", () => open(<RestDialog />))}
          {button("Undo", () => act(command("undo", { revision: view.undoRevision })), {
            disabled: !view.undoRevision,
          })}
          {view.redoRevision > 0 &&
            button("Redo", () => act(command("redo", { revision: view.redoRevision })))}
          {button("Log", () => open(<LogDialog />))}
        </div>
      )}
    </Panel>
  );
}
