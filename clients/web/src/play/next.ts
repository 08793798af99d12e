import { command, type CommandInit, PromptKind, type View } from "@turnlog/client";

import { owed } from "../round/reading.js";

/** The command that takes the fight one step on. There is none when someone has to decide something. */
export function nextStep(view: View): CommandInit | undefined {
  const prompts = owed(view);
  switch (prompts[0]?.kind) {
    case PromptKind.START:
      return command("startFight", {});
    case PromptKind.TURN:
      return command("endTurn", { turn: view.turn });
    case PromptKind.ROLL:
      return command("rollDue", {});
    case PromptKind.MOVE_ON:
      return command("moveOn", { turn: view.turn });
    default:
      return undefined;
  }
}
