import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { Dialog, Form } from "../controls/Dialog.js";
import { DOUBLE_CLICK_MS } from "../play/doubleTapGuard.js";

interface Props {
  title: string;
  action: string;
  onClose: () => void;
  onConfirm: (requestId: string) => unknown;
  /** For one whose caller shows something else in its place. */
  staysOpen?: boolean;
  /** What will happen. */
  children: ComponentChildren;
}

/** Asks before what cannot be undone. Its button wakes a moment late, so the tap that opened it cannot agree too. */
export function Confirm({ title, action, staysOpen, onClose, onConfirm, children }: Props) {
  const [awake, setAwake] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setAwake(true), DOUBLE_CLICK_MS);
    return () => clearTimeout(timer);
  }, []);
  const cancel = (
    <button type="button" onClick={onClose}>
      Cancel
    </button>
  );
  const confirm = async (requestId: string) => {
    await onConfirm(requestId);
    if (!staysOpen) onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form action={action} danger disabled={!awake} buttons={cancel} onSubmit={(_, id) => confirm(id)}>
        <p>{children}</p>
      </Form>
    </Dialog>
  );
}
