/** A private window denies storage to a frame of another site. Values then last until the page is left. */
function openStorage(): Record<string, string | undefined> {
  try {
    return localStorage;
  } catch {
    return {};
  }
}

const storage = openStorage();

/** Values that stay in this browser. A tabletop's own storage is sent to every player, so secrets go here. */
export class Shelf {
  private readonly prefix: string;

  constructor(private readonly path: string[]) {
    this.prefix = `turnlog ${path.map(encodeURIComponent).join(" ")} `;
  }

  /** The address is part of the key, so a token is never sent to another server when a link changes. */
  of(url: string, id: string): Shelf {
    return new Shelf([...this.path, url, id]);
  }

  get<T>(key: string): T | undefined {
    const text = storage[this.prefix + key];
    return text === undefined ? undefined : (JSON.parse(text) as T);
  }

  set(key: string, value: unknown): void {
    storage[this.prefix + key] = JSON.stringify(value);
  }

  clear(): void {
    for (const key of Object.keys(storage)) if (key.startsWith(this.prefix)) delete storage[key];
  }
}
