// Every client applies the same messages in the same order, and so holds the same state.
const waiting = new Map();
let sent = Promise.resolve();

export const newId = () => crypto.randomUUID().replaceAll("-", "").slice(0, 16);

/** Resolves once this client has applied the message. */
export function tell(message) {
  const serial = newId();
  return new Promise((resolve) => {
    waiting.set(serial, resolve);
    const body = JSON.stringify({ ...message, serial });
    // One client's messages keep their order, as on a socket.
    sent = sent.then(() => fetch("/", { method: "POST", body })).catch(() => {});
  });
}

export async function listen(apply) {
  for (let count = 0; ;) {
    const messages = await fetch(`/after/${count}`).then(
      (response) => response.json(),
      () => null,
    );
    if (!messages) return;
    for (const message of messages) {
      count++;
      apply(message);
      waiting.get(message.serial)?.();
    }
  }
}
