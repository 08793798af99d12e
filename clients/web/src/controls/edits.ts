// While a dialog is open, someone else may change what it shows. So it saves the user's edits, not its contents.

export const same = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

/** The keys whose values the user has changed, added or cleared. */
export function editedKeys<T extends object>(opened: T, edited: T): (keyof T)[] {
  const keys = Object.keys({ ...opened, ...edited }) as (keyof T)[];
  return keys.filter((key) => !same(opened[key], edited[key]));
}

/** The latest values, with those that the user has edited in their place. */
export function withEdits<T extends object>(opened: T, edited: T, latest: T): T {
  const result = { ...latest };
  for (const key of editedKeys(opened, edited)) {
    if (edited[key] === undefined) delete result[key];
    else result[key] = edited[key];
  }
  return result;
}

/** The latest list, with what the user has added and without what they have removed. */
export function withEditedList(opened: string[], edited: string[], latest: string[]): string[] {
  const kept = edited.filter((item) => latest.includes(item) || !opened.includes(item));
  return [...kept, ...latest.filter((item) => !opened.includes(item) && !edited.includes(item))];
}
