import type { Client } from "@turnlog/client";
import { useState } from "preact/hooks";

import { Dialog } from "../controls/Dialog.js";
import { Confirm } from "./Confirm.js";
import { Handover } from "./Handover.js";

interface Props {
  client: Client;
  name: string;
  overlay?: boolean;
  /** Gives the new token. */
  replace: (requestId: string) => Promise<string>;
  onClose: () => void;
}

/** Asks, replaces someone's link, and hands the new one over. */
export function NewLink({ replace, onClose, ...handover }: Props) {
  const [token, setToken] = useState<string>();
  const title = `A new link for ${handover.name}`;
  if (token) {
    return (
      <Dialog title={title} onClose={onClose}>
        <Handover {...handover} token={token} />
      </Dialog>
    );
  }
  return (
    <Confirm
      title={title}
      action="Replace the link"
      staysOpen
      onClose={onClose}
      onConfirm={(requestId) => replace(requestId).then(setToken)}
    >
      Any earlier link of theirs stops working at once, on every device that has it.
    </Confirm>
  );
}
