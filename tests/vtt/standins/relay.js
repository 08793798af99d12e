// Every client applies the same messages in the same order, and so holds the same state.
const waiting = new Map();
let connected;
const connection = new Promise((resolve) => (connected = resolve));

export const newId = () => crypto.randomUUID().replaceAll("-", "").slice(0, 16);

/** Resolves once this client has applied the message. */
export function tell(message) {
  const serial = newId();
  const text = JSON.stringify({ ...message, serial });
  void connection.then((socket) => socket.send(text));
  return new Promise((resolve) => waiting.set(serial, resolve));
}

export function listen(apply) {
  const socket = new WebSocket(`ws://${location.host}/`);
  socket.onopen = () => connected(socket);
  socket.onmessage = ({ data }) => {
    for (const message of JSON.parse(data)) {
      apply(message);
      waiting.get(message.serial)?.();
    }
  };
}
