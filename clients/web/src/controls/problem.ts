import { TurnlogError } from "@turnlog/client";

const MOVED_ON = "The fight moved on before that arrived, so it was not done. Look again.";

// The service words these for programs.
const BY_REASON: Partial<Record<string, string>> = {
  TURN_PASSED: "That turn is over, so this was not done. Look whose turn it is now.",
  ROUND_PASSED: MOVED_ON,
  PROMPT_PASSED: "That has been answered already, or is no longer asked.",
  REVISION_PASSED: "Something else has happened since. Look at the log, then try again.",
  NO_ROLL_DUE: "There are no dice to roll just now.",
  NOBODY_TO_DECLARE: "They have declared already.",
  REQUEST_ID_REUSED: "Your first try went through after all. Reload the page to see it.",
  BAD_MESSAGE: "A number is too large, or is not a whole one. Correct it.",
};

/** Why something failed, in the table's words. */
export function inWords(error: Error): string {
  if (!(error instanceof TurnlogError)) return error.message;
  if (error.transient && !error.reason) return "The server cannot be reached. Check your connection.";
  const { field = "" } = error.metadata;
  return BY_REASON[error.reason] ?? error.message.replaceAll(field, field.replaceAll("_", " "));
}
