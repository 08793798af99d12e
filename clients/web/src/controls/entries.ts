export function commaList(text: string): string[] {
  return text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
}

/** Faces from physical dice, such as "3 5" or "3, 5". A phone's number pad may have only a point to part them. */
export function faces(text: string): number[] {
  const words = text.split(/[\s,.+]+/).filter(Boolean);
  const odd = words.find((word) => !/^-?\d{1,7}$/.test(word));
  if (odd || (text.trim() && !words.length)) {
    throw new Error(`"${odd ?? text}" is not a die's face. Type one number for each die, such as 3 5.`);
  }
  return words.map(Number);
}

/** What was typed into a form, by the names of its inputs. */
export class Entries {
  constructor(private readonly data: FormData) {}

  text(name: string): string {
    const value = this.data.get(name);
    return typeof value === "string" ? value.trim() : "";
  }

  flag(name: string): boolean {
    return this.data.has(name);
  }

  /** An empty field is unknown, not zero. */
  number(name: string): number | undefined {
    return this.text(name) === "" ? undefined : Number(this.text(name));
  }
}
