import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const DARK = "(prefers-color-scheme: dark)";

export function useSystemTheme(): Theme {
  const [dark, setDark] = useState(() => matchMedia(DARK).matches);
  useEffect(() => {
    const query = matchMedia(DARK);
    query.onchange = () => setDark(query.matches);
    return () => (query.onchange = null);
  }, []);
  return dark ? "dark" : "light";
}

/** The element that all styles hang from. */
export function Root({ theme, children }: { theme?: Theme; children: ComponentChildren }) {
  const system = useSystemTheme();
  return (
    <div class="turnlog" data-theme={theme ?? system}>
      {children}
    </div>
  );
}
