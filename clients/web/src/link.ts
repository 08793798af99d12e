import { Client } from "@turnlog/client";

export interface Invitation {
  /** The server's address. Empty for a bare token. */
  url: string;
  token: string;
  /** In place of a token, the link that the server prints has a code that signs its owner in, once. */
  signin: string;
  /** The link on a TV has a code with which a newcomer asks to join a campaign. */
  join: string;
}

/** Takes a token, or a link. */
export function readLink(pasted: string): Invitation {
  const [front = "", fragment] = pasted.trim().split("#");
  const parts = new URLSearchParams(fragment);
  const [token, signin] = [parts.get("token") ?? "", parts.get("signin") ?? ""];
  const link = { url: front, token, signin, join: parts.get("join") ?? "" };
  return token || signin ? link : { ...link, url: "", token: pasted.trim() };
}

const traded = new Map<string, Promise<string>>();

/** Gives the owner's token for a sign-in code. Asking twice on one page trades the code once. */
export function signIn(url: string, code: string): Promise<string> {
  const token =
    traded.get(code) ?? new Client({ url }).call("signIn", { code }).then((answer) => answer.token);
  traded.set(code, token);
  token.catch(() => traded.delete(code));
  return token;
}
