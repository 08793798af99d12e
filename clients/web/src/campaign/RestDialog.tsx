import { command, FightStatus } from "@turnlog/client";
import { useState } from "preact/hooks";

import { OneOf } from "../controls/chips.js";
import { FormDialog } from "../controls/Dialog.js";
import type { Entries } from "../controls/entries.js";
import { Check } from "../controls/fields.js";
import { Picker } from "../controls/Picker.js";
import { useTable } from "../play/table.js";
import { playable } from "../round/reading.js";
import { useCampaign } from "./live.js";
import { fightsThatAre } from "./reading.js";

const LENGTHS = [
  { id: "short", label: "Short rest" },
  { id: "long", label: "Long rest" },
];
const SHORT = "Effects with a duration end, and some counters fill. For hit dice, use Heal.";
const LONG =
  "Effects with a duration, concentration and temporary hit points end. Counters fill, and the ruleset says what heals.";

export function RestDialog() {
  const { view, send, close } = useTable();
  const [running] = fightsThatAre(useCampaign(), FightStatus.RUNNING);
  const living = playable(view).filter(({ vitals }) => !vitals?.dead);
  const [picked, setPicked] = useState(living.map(({ id }) => id));
  const [length, setLength] = useState("short");
  const long = length === "long";
  const rest = (entries: Entries) =>
    send(command("rest", { combatantIds: picked, long, fullHitPoints: entries.flag("full") }));
  return (
    <FormDialog
      title="Rest"
      action={running ? "Rest anyway" : "Rest"}
      onClose={close}
      objection={picked.length ? undefined : "Pick at least one who rests."}
      onSubmit={rest}
    >
      {running && (
        <p class="caution">
          {running.name} is still running, and its wounds have yet to reach the party. Rest after its end.
        </p>
      )}
      <OneOf
        label="How long"
        help={long ? LONG : SHORT}
        choices={LENGTHS}
        chosen={length}
        onChoice={setLength}
      />
      {living.length > 1 && (
        <Picker label="Who rests" among={living} picked={picked} onPick={setPicked} tapsOnly />
      )}
      <Check label="Heal fully, whatever the ruleset says" name="full" />
    </FormDialog>
  );
}
