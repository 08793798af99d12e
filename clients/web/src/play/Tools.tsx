import { command, Phase } from "@turnlog/client";
import { useLayoutEffect } from "preact/hooks";

import { Menu } from "../controls/Menu.js";
import { ActionDialog } from "../dialogs/ActionDialog.js";
import { AddDialog } from "../dialogs/AddDialog.js";
import { DamageDialog } from "../dialogs/DamageDialog.js";
import { DiceDialog } from "../dialogs/DiceDialog.js";
import { EffectDialog } from "../dialogs/EffectDialog.js";
import { InviteDialog } from "../dialogs/InviteDialog.js";
import {
  EndDialog,
  FairDiceDialog,
  MoveOnDialog,
  NoteDialog,
  ResetDialog,
  SHORTCUTS_OFF,
  ShortcutsDialog,
} from "../dialogs/occasional.js";
import { OddsDialog } from "../dialogs/OddsDialog.js";
import { RosterDialog } from "../dialogs/RosterDialog.js";
import { SettingsDialog } from "../dialogs/SettingsDialog.js";
import { SidesDialog } from "../dialogs/SidesDialog.js";
import { SimulateDialog } from "../dialogs/SimulateDialog.js";
import { mayActOutOfTurn } from "../round/actions.js";
import { isGameMaster, mayWound } from "../round/reading.js";
import { nextStep } from "./next.js";
import { type Table, useTable } from "./table.js";

interface Tool {
  label: string;
  key?: string;
  place: "bar" | "menu" | "keyboard";
  disabled?: boolean;
  run: () => void;
}

// The prompts mark the buttons that these press.
const ANSWER_KEYS = [
  { label: "An action of the first who acts or is to declare", key: "1–9" },
  { label: "Declare the same as last round", key: "S" },
];

function toolsFor({ view, odds, shortcuts, declaringIds, act, open }: Table): Tool[] {
  const master = isGameMaster(view);
  const live = view.phase !== Phase.ENDED;
  const running = live && view.phase !== Phase.SETUP;
  const wounds = live && mayWound(view);
  const next = () => {
    const step = nextStep(view, declaringIds);
    if (step) act(step);
    else
      document.querySelector<HTMLElement>(".prompts :is([aria-keyshortcuts], .prompt-list button)")?.focus();
  };
  const undo = () => act(command("undo", { revision: view.undoRevision }));
  const redo = () => act(command("redo", { revision: view.redoRevision }));
  const [own, ...moreOwn] = view.combatants.filter((who) => who.yours && mayActOutOfTurn(who));
  const reactor = view.phase === Phase.TURNS && !moreOwn.length && own;
  const offered: (Tool | false | undefined)[] = [
    live && { label: "Next step", key: "N", place: "keyboard", run: next },
    reactor && {
      label: "React",
      place: "bar",
      run: () => open(<ActionDialog among={[reactor]} outOfTurn />),
    },
    wounds && { label: "Damage", key: "D", place: "bar", run: () => open(<DamageDialog />) },
    wounds && {
      label: "Heal",
      key: "H",
      place: master ? "bar" : "menu",
      run: () => open(<DamageDialog heal />),
    },
    live && { label: "Effect", key: "E", place: master ? "bar" : "menu", run: () => open(<EffectDialog />) },
    live && { label: "Dice", key: "R", place: "bar", run: () => open(<DiceDialog />) },
    { label: "Undo", key: "U", place: "bar", disabled: !view.undoRevision, run: undo },
    { label: "Redo", key: "Y", place: "menu", disabled: !view.redoRevision, run: redo },
    master && live && { label: "Add", key: "A", place: "bar", run: () => open(<AddDialog />) },
    master && { label: "Invite", key: "I", place: "bar", run: () => open(<InviteDialog />) },
    master &&
      live && { label: "Paste, or add from a file", place: "menu", run: () => open(<RosterDialog />) },
    running &&
      odds && {
        label: "Odds",
        key: "O",
        place: "menu",
        disabled: !odds.size,
        run: () => open(<OddsDialog />),
      },
    master && live && { label: "Simulate", place: "menu", run: () => open(<SimulateDialog />) },
    live && { label: "Write a note", place: "menu", run: () => open(<NoteDialog />) },
    master &&
      running && { label: "Stop waiting", place: "menu", run: () => open(<MoveOnDialog turn={view.turn} />) },
    master &&
      running && {
        label: "Reset the round",
        place: "menu",
        run: () => open(<ResetDialog turn={view.turn} />),
      },
    master && live && { label: "Sides and groups", place: "menu", run: () => open(<SidesDialog />) },
    master && live && { label: "Settings", place: "menu", run: () => open(<SettingsDialog />) },
    live && { label: "Fair dice", place: "menu", run: () => open(<FairDiceDialog />) },
    shortcuts && {
      label: "Keyboard shortcuts",
      key: "?",
      place: "menu",
      run: () => open(<ShortcutsDialog keys={[...ANSWER_KEYS, ...tools.filter((tool) => tool.key)]} />),
    },
    master && live && { label: "End the fight", place: "menu", run: () => open(<EndDialog />) },
  ];
  const tools = offered.filter((tool) => !!tool);
  return tools;
}

/** Everything that can be done out of turn, by button or by key. */
export function Tools() {
  const table = useTable();
  const { shortcuts } = table;
  const tools = toolsFor(table);
  useLayoutEffect(() => {
    if (!shortcuts) return;
    const onKey = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      const pressed = event.key.toUpperCase();
      // A box for faces takes the keyboard by itself, and has no use for letters.
      const typing = /^[A-Z]$/.test(pressed) ? "input:not(.rolls *):focus" : "input:focus";
      if (document.querySelector(`dialog[open], ${typing}`)) return;
      const tool = tools.find(({ key, disabled }) => key === pressed && !disabled);
      const answer = document.querySelector<HTMLElement>(
        `.prompts [aria-keyshortcuts="${CSS.escape(pressed)}"]`,
      );
      if (!(tool || answer) || localStorage.getItem(SHORTCUTS_OFF)) return;
      event.preventDefault();
      if (tool) tool.run();
      else answer?.click();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const buttons = (wanted: Tool["place"]) =>
    tools
      .filter(({ place }) => place === wanted)
      .map(({ label, key, disabled, run }) => (
        <button
          key={label}
          type="button"
          disabled={disabled}
          aria-keyshortcuts={shortcuts ? key : undefined}
          onClick={run}
        >
          {label}
        </button>
      ));
  return (
    <div class="tools" role="group" aria-label="Tools">
      {buttons("bar")}
      <Menu label="More">{buttons("menu")}</Menu>
    </div>
  );
}
