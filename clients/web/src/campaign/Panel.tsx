import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

/** One part of a campaign's page. */
export function Panel({ title, tools, children }: Props) {
  return (
    <section class="card panel" aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        <div class="row">{tools}</div>
      </div>
      {children}
    </section>
  );
}
