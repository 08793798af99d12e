import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useLayoutEffect } from "preact/hooks";

import type { Theme } from "../controls/Root.js";

export const ThemeContext = createContext<[Theme, (theme: Theme) => void]>(["light", () => undefined]);

/** The link to the page above this one. */
export interface Back {
  label: string;
  href: string;
}

interface Props {
  title: string;
  /** Goes before the title in the browser's tab. */
  alert?: string;
  subtitle?: string;
  back?: Back;
  online?: boolean;
  links?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, alert, subtitle, back, online = true, links, children }: Props) {
  const [theme, setTheme] = useContext(ThemeContext);
  const other = theme === "dark" ? "light" : "dark";
  useEffect(() => {
    document.title = [alert, title].filter(Boolean).join(" · ");
  }, [title, alert]);
  // Someone who is taken into a fight may have been far down the page before it.
  useLayoutEffect(() => void scrollTo(0, 0), []);
  const mark = <img src="icon.svg" alt="" />;
  return (
    <div class="page">
      <header>
        {back ? (
          <a class="home" href={back.href} aria-label={back.label}>
            ‹ {mark}
          </a>
        ) : (
          mark
        )}
        <h1>
          {title} {subtitle && <small>{subtitle}</small>}
        </h1>
        {links}
        <button
          type="button"
          class="quiet"
          aria-label={`Switch to ${other} colours`}
          onClick={() => setTheme(other)}
        >
          ◐
        </button>
      </header>
      <main>
        {!online && (
          <p class="offline" role="alert">
            Offline. Reconnecting by itself…
          </p>
        )}
        {children}
      </main>
    </div>
  );
}
