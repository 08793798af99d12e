import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Problem, useAttempt } from "./attempt.js";
import { Entries } from "./entries.js";

/** What must stay within reach while a dialog covers the page. */
export const InDialogs = createContext<ComponentChildren>(null);

interface DialogProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children?: ComponentChildren;
}

export function Dialog({ title, onClose, wide, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing it, and not only removing it, gives the focus back to where it was.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class={wide ? "wide" : ""}
      aria-label={title}
      onCancel={(event) => event.target === ref.current && onClose()}
    >
      <div class="dialog-title">
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          ✕
        </button>
        {useContext(InDialogs)}
      </div>
      {children}
    </dialog>
  );
}

interface FormProps {
  /** The label of the button that sends the form. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** What it throws is shown in the form, which keeps what was typed. */
  onSubmit: (entries: Entries, requestId: string) => unknown;
  initialError?: Error;
  /** Why it cannot be sent as it stands. That is said once someone tries, and for as long as it is so. */
  objection?: string;
  /** What stays in sight above the buttons, however long the form is. */
  footer?: ComponentChildren;
  buttons?: ComponentChildren;
  children?: ComponentChildren;
}

export function Form(props: FormProps) {
  const { action, danger, disabled, onSubmit, initialError, objection, footer, buttons, children } = props;
  const { attempt, busy, error } = useAttempt(initialError);
  const [objected, setObjected] = useState<Error>();
  const problem = objection && objection === objected?.message ? objected : error;
  const end = useRef<HTMLDivElement>(null);
  // On a phone, a long form's refusal would otherwise be below the screen's edge.
  useLayoutEffect(() => {
    if (problem) end.current?.scrollIntoView({ block: "nearest" });
  }, [problem]);
  return (
    <form
      class="stack"
      aria-busy={busy}
      // The browser cannot point at a wrong value that is folded away.
      onInvalidCapture={({ target }) => (target as Element).closest("details")?.setAttribute("open", "")}
      onSubmit={(event) => {
        event.preventDefault();
        if (objection) return setObjected(new Error(objection));
        const entries = new Entries(new FormData(event.currentTarget));
        attempt((requestId) => onSubmit(entries, requestId));
      }}
    >
      {children}
      <div class="form-end" ref={end}>
        {footer}
        <Problem error={problem} />
        <div class="row">
          <button class={danger ? "primary danger" : "primary"} disabled={disabled}>
            {action}
          </button>
          {buttons}
        </div>
      </div>
    </form>
  );
}

/** A dialog that closes once its form has gone through. */
export function FormDialog({ title, onClose, wide, onSubmit, ...form }: DialogProps & FormProps) {
  return (
    <Dialog title={title} onClose={onClose} wide={wide}>
      <Form
        {...form}
        onSubmit={async (entries, requestId) => {
          await onSubmit(entries, requestId);
          onClose();
        }}
      />
    </Dialog>
  );
}
