import { useEffect, useState } from "preact/hooks";

const changes = new EventTarget();

/** A switch that this device keeps from one visit to the next. All that use it see it change. */
export function useRemembered(key: string): [boolean, (on: boolean) => void] {
  const [on, setOn] = useState(() => Boolean(localStorage.getItem(key)));
  useEffect(() => {
    const read = () => setOn(Boolean(localStorage.getItem(key)));
    changes.addEventListener(key, read);
    return () => changes.removeEventListener(key, read);
  }, [key]);
  const remember = (next: boolean) => {
    localStorage.setItem(key, next ? "yes" : "");
    setOn(next);
    changes.dispatchEvent(new Event(key));
  };
  return [on, remember];
}
