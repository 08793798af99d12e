/** Takes a token, or a link that carries one. `url` is the server's address, and empty for a bare token. */
export function readLink(pasted: string): { url: string; token: string } {
  const [front = "", fragment] = pasted.trim().split("#");
  const token = new URLSearchParams(fragment).get("token");
  return token ? { url: front, token } : { url: "", token: pasted.trim() };
}
