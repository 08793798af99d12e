import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

/** Buttons that are seldom needed, behind one that opens them. */
export function Menu({
  label,
  spoken,
  children,
}: {
  label: string;
  spoken?: string;
  children: ComponentChildren;
}) {
  const ref = useRef<HTMLDetailsElement>(null);
  const close = () => {
    ref.current?.querySelector("summary")?.focus();
    ref.current?.removeAttribute("open");
  };
  return (
    <details
      ref={ref}
      class="menu"
      onKeyDown={(event) => event.key === "Escape" && close()}
      onToggle={() => ref.current?.open && ref.current.lastElementChild?.scrollIntoView({ block: "nearest" })}
    >
      <summary class="button" aria-label={spoken}>
        {label}
      </summary>
      <div class="menu-items" onClick={close}>
        {children}
      </div>
    </details>
  );
}
