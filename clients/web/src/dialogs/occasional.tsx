/** Small dialogs behind the More button. */
import { command } from "@turnlog/client";

import { Dialog, Form, FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check, Input, LongText } from "../controls/fields.js";
import { useTable } from "../play/table.js";
import { isGameMaster } from "../round/reading.js";

export const SHORTCUTS_OFF = "turnlog shortcuts off";

export function NoteDialog() {
  const { send, close } = useTable();
  const write = (entries: Entries) =>
    send(command("addNote", { text: entries.text("text"), public: entries.flag("public") }));
  return (
    <FormDialog title="Write a note" action="Write it into the log" onClose={close} onSubmit={write}>
      <LongText label="Note" name="text" autofocus />
      <Check
        label="Show it to everyone"
        name="public"
        help="Otherwise only you and the game master see it."
      />
    </FormDialog>
  );
}

export function MoveOnDialog({ turn }: { turn: number }) {
  const { send, close } = useTable();
  return (
    <FormDialog
      title="Stop waiting"
      action="Move on"
      onClose={close}
      onSubmit={() => send(command("moveOn", { turn }))}
    >
      <p>
        The active turn ends. Between turns, whoever has not declared declares nothing, the dice that are due
        are rolled, and a choice takes its first option.
      </p>
    </FormDialog>
  );
}

export function ResetDialog({ turn }: { turn: number }) {
  const { send, close } = useTable();
  const reset = (entries: Entries) => send(command("resetRound", { turn, reroll: entries.flag("reroll") }));
  return (
    <FormDialog title="Reset the round" action="Start the round again" onClose={close} onSubmit={reset}>
      <p>Hit points and effects stay as they are.</p>
      <Check
        label="Roll initiative again"
        name="reroll"
        help="For systems that keep their order from round to round."
      />
    </FormDialog>
  );
}

export function EndDialog() {
  const { send, close } = useTable();
  return (
    <FormDialog
      title="End the fight"
      action="End the fight"
      danger
      onClose={close}
      onSubmit={() => send(command("endFight", {}))}
    >
      <p>The seed of the open rolls is revealed, so that anyone can check the dice. The replay stays.</p>
    </FormDialog>
  );
}

export function FairDiceDialog() {
  const { view, send, close } = useTable();
  return (
    <Dialog title="Fair dice" onClose={close}>
      <p>
        Rolls come from a seed that was fixed in advance. Add words of your own, and the seed alone no longer
        decides them.
      </p>
      <Form
        action="Mix them in"
        onSubmit={(entries) => send(command("addEntropy", { text: entries.text("text") })).then(close)}
      >
        <Input label="Any words" name="text" help="Everyone can see them." required autofocus />
      </Form>
      {isGameMaster(view) && (
        <Form
          action="Reveal and replace the seed"
          onSubmit={() => send(command("rotateSeed", {})).then(close)}
        >
          <p>Lets players check the rolls so far, before the fight has ended.</p>
        </Form>
      )}
    </Dialog>
  );
}

export function ShortcutsDialog({ keys }: { keys: { key?: string; label: string }[] }) {
  const { close } = useTable();
  return (
    <Dialog title="Keyboard shortcuts" onClose={close}>
      <ul class="lines">
        {keys.map(({ key, label }) => (
          <li key={key}>
            {label} <kbd>{key}</kbd>
          </li>
        ))}
      </ul>
      <Check
        label="Use these keys"
        initial={!localStorage.getItem(SHORTCUTS_OFF)}
        onFlag={(on) => localStorage.setItem(SHORTCUTS_OFF, on ? "" : "yes")}
      />
    </Dialog>
  );
}
