import { useLayoutEffect, useState } from "preact/hooks";

/** What the address says after its `#`, which is never sent to a server. */
export interface Address {
  /** These two are secrets, and leave the address bar as soon as they are read. */
  token?: string;
  signin?: string;
  join?: string;
  /** The key of the remembered link that this tab uses. It is of no use on another device. */
  as?: string;
  campaign?: string;
  encounter?: string;
  screen?: string;
}

function read(): Address {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(changes: Address): string {
  const { as, campaign, ...rest } = { ...read(), ...changes };
  return `#${new URLSearchParams(Object.entries({ as, campaign, ...rest }).flatMap(([key, value]) => (value ? [[key, value]] : [])))}`;
}

export function openEncounter(encounter: string): void {
  location.hash = linkTo({ encounter, screen: "" });
}

export function openCampaign(campaign: string): void {
  location.hash = linkTo({ campaign, encounter: "", screen: "" });
}

/** Goes elsewhere, and leaves no step for the Back button. */
export function replaceAddress(changes: Address): void {
  history.replaceState(null, "", linkTo(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** A shared screen or a copied address would give the secrets away. `useAddress` keeps them meanwhile. */
export function hideSecrets(): void {
  // No link has this key, so a reload after a refusal does not show what another link of this device may see.
  history.replaceState(null, "", linkTo({ token: "", signin: "", as: "nobody" }));
}

export function useAddress(): Address {
  const [address, setAddress] = useState(read);
  useLayoutEffect(() => {
    const update = () => setAddress(read());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}
