import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect } from "preact/hooks";

import type { Theme } from "../controls/Root.js";
import { linkTo } from "./address.js";

export const ThemeContext = createContext<[Theme, (theme: Theme) => void]>(["light", () => undefined]);

interface Props {
  title: string;
  /** Goes before the title in the browser's tab. */
  alert?: string;
  subtitle?: string;
  /** Makes the mark a link to the list of fights. */
  owner?: boolean;
  online?: boolean;
  links?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, alert, subtitle, owner, online = true, links, children }: Props) {
  const [theme, setTheme] = useContext(ThemeContext);
  const other = theme === "dark" ? "light" : "dark";
  useEffect(() => {
    document.title = [alert, title].filter(Boolean).join(" · ");
  }, [title, alert]);
  const mark = <img src="icon.svg" alt="" />;
  return (
    <div class="page">
      <header>
        {owner ? (
          <a class="home" href={linkTo({ encounter: "", screen: "" })} aria-label="All fights">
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
