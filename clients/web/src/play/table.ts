import type {
  Client,
  CommandInit,
  Revision,
  RulesetDescription,
  SystemDescription,
  View,
} from "@turnlog/client";
import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";

import type { Odds } from "./odds.js";

/** What the parts of a fight in play share. */
export interface Table {
  client: Client;
  view: View;
  /** The latest ones, oldest first. They follow the view by a moment. */
  revisions: readonly Revision[];
  /** Both are absent until the descriptions have arrived. */
  system?: SystemDescription;
  ruleset?: RulesetDescription;
  /** Absent when the table plays without them. */
  odds?: Odds;
  /** True when single keys do things. */
  shortcuts: boolean;
  dialogOpen: boolean;
  /** Those whose declarations are on their way. A key that is typed meanwhile is meant for what follows. */
  declaringIds: readonly string[];
  /** Throws a refusal, for a form to show. */
  send: (...commands: CommandInit[]) => Promise<void>;
  /** Shows a refusal itself, and never throws. */
  act: (...commands: CommandInit[]) => void;
  /** Shows a failure at the edge of the page, where it outlasts the part that met it. */
  report: (failure: Error) => void;
  open: (dialog: VNode) => void;
  /** Closes the dialog that calls it, if that is still open. */
  close: () => void;
}

export const TableContext = createContext<Table | undefined>(undefined);

export function useTable(): Table {
  const table = useContext(TableContext);
  if (!table) throw new Error("This component belongs inside <Play>.");
  return table;
}
