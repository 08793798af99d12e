/** The links that this browser remembers. All its tabs see each change at once. */
import { type Participant, Role } from "@turnlog/client";
import { useLayoutEffect, useState } from "preact/hooks";

const PREFIX = "turnlog link ";
export const OWNER_KEY = "owner";
// Where release 0.1.0 keeps the owner's token.
const RELEASED_OWNER_TOKEN = "turnlog owner token";

export interface HeldLink {
  /** The same for a person's old link and the one that replaces it. */
  key: string;
  token: string;
  /** Whose it is. */
  name: string;
  /** True for the owner, and for a game master with an account. */
  account: boolean;
  /** A member's campaign, or the one that an account last had open. */
  campaignId?: string;
  /** The name of a member's campaign or a guest's fight, once it has been shown. */
  title?: string;
  usedMs: number;
  /** True when the server last refused it. It is kept, since another server may have had this address for a while. */
  refused?: boolean;
}

const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));

function stored(key: string): HeldLink | undefined {
  return (JSON.parse(localStorage.getItem(PREFIX + key) ?? "null") as HeldLink | null) ?? undefined;
}

function store(link: HeldLink): HeldLink {
  localStorage.setItem(PREFIX + link.key, JSON.stringify(link));
  announce();
  return link;
}

/** The first is the one that the server's plain address opens: an account's, or else the one used last. */
function heldLinks(): HeldLink[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const rank = ({ refused, account }: HeldLink) => (refused ? 2 : account ? 0 : 1);
  return keys
    .flatMap((key) => stored(key.slice(PREFIX.length)) ?? [])
    .sort((one, other) => rank(one) - rank(other) || other.usedMs - one.usedMs);
}

export function remember(token: string, who: Participant): HeldLink {
  const { id, name, role, account, campaignId, encounterId } = who;
  const key = role === Role.OWNER ? OWNER_KEY : [campaignId || encounterId, id].filter(Boolean).join("-");
  return store({ campaignId, ...stored(key), key, token, name, account, usedMs: Date.now(), refused: false });
}

/** It never brings back a link that another tab has signed out of. */
export function update(key: string, changed: Partial<HeldLink>): void {
  const link = stored(key);
  if (link) store({ ...link, ...changed });
}

export function forget(...links: HeldLink[]): void {
  for (const { key } of links) localStorage.removeItem(PREFIX + key);
  announce();
}

function firstRead(): HeldLink[] {
  const token = localStorage.getItem(RELEASED_OWNER_TOKEN);
  if (token) store({ key: OWNER_KEY, token, name: "Game master", account: true, usedMs: 0 });
  localStorage.removeItem(RELEASED_OWNER_TOKEN);
  return heldLinks();
}

export function useHeldLinks(): HeldLink[] {
  const [links, setLinks] = useState(firstRead);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const read = () => setLinks(heldLinks());
    changes.addEventListener("change", read, listening);
    addEventListener("storage", read, listening);
    // A page that the Back button restores has heard of nothing meanwhile.
    addEventListener("pageshow", read, listening);
    return () => listening.abort();
  }, []);
  return links;
}
