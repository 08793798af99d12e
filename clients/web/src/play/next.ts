import { command, type CommandInit, PromptKind, type View } from "@turnlog/client";

import { owed } from "../round/reading.js";

/**
 * The command that takes the fight one step on. There is none when someone has to decide something.
 *
 * `declaringIds` are those whose declarations will arrive before it.
 */
export function nextStep(view: View, declaringIds: readonly string[] = []): CommandInit | undefined {
  const prompts = owed(view);
  switch (prompts[0]?.kind) {
    case PromptKind.START:
      return command("startFight", {});
    case PromptKind.TURN:
      return command("endTurn", { turn: view.turn });
    case PromptKind.ROLL:
      return command("rollDue", {});
    case PromptKind.DECLARE: {
      const due = prompts.flatMap(({ kind, combatantIds }) =>
        kind === PromptKind.DECLARE ? combatantIds : [],
      );
      return due.every((id) => declaringIds.includes(id)) ? command("rollDue", {}) : undefined;
    }
    case PromptKind.MOVE_ON:
      return command("moveOn", { turn: view.turn });
    default:
      return undefined;
  }
}
