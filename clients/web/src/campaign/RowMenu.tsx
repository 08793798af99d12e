import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { Menu } from "../controls/Menu.js";

export interface Item {
  label: string;
  danger?: boolean;
  /** Does it at once, or gives the dialog that asks for more. */
  run: (close: () => void) => VNode | void;
}

/** What can be done to one thing of a list. */
export function RowMenu({ name, items }: { name: string; items: (Item | false)[] }) {
  const [dialog, setDialog] = useState<VNode>();
  const offered = items.filter((item) => !!item);
  if (!offered.length) return null;
  return (
    <div class="row-menu">
      <div role="group" aria-label={`More for ${name}`}>
        <Menu label="•••" spoken="More">
          {offered.map(({ label, danger, run }) => (
            <button
              key={label}
              type="button"
              class={danger ? "danger" : ""}
              onClick={() => setDialog(run(() => setDialog(undefined)) ?? undefined)}
            >
              {label}
            </button>
          ))}
        </Menu>
      </div>
      {dialog}
    </div>
  );
}
