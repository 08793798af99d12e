import type { Client, CommandInit, SystemDescription, View } from "@turnlog/client";
import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";

/** What the parts of a fight in play share. */
export interface Table {
  client: Client;
  view: View;
  /** Absent until the description has arrived. */
  system?: SystemDescription;
  /** Throws a refusal, for a form to show. */
  send: (...commands: CommandInit[]) => Promise<void>;
  /** Shows a refusal itself. */
  act: (...commands: CommandInit[]) => void;
  open: (dialog: VNode) => void;
  close: () => void;
}

export const TableContext = createContext<Table | undefined>(undefined);

export function useTable(): Table {
  const table = useContext(TableContext);
  if (!table) throw new Error("This component belongs inside <Play>.");
  return table;
}
