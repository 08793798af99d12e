import {
  create,
  type DescMessage,
  type DescMethodServerStreaming,
  fromBinary,
  fromJsonString,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";

import { TurnlogError } from "./error.js";
import { RefusedSchema } from "./gen/turnlog/v1/encounter_pb.js";

const FINISHED = 1000;
const OPENING_MS = 6000;

/** The socket did not open. The server may be away, or something in between may let no WebSocket through. */
export class NotOpened extends Error {}

/** One streamed call on a WebSocket of its own. */
export async function* callOnSocket<I extends DescMessage, O extends DescMessage>(
  url: string,
  token: string | undefined,
  method: DescMethodServerStreaming<I, O>,
  request: MessageInitShape<I>,
  signal?: AbortSignal,
): AsyncGenerator<MessageShape<O>, void> {
  signal?.throwIfAborted();
  const path = `${method.parent.typeName}/${method.name}`;
  const socket = new WebSocket(`${url.replace(/^http/, "ws").replace(/\/?$/, "/")}${path}`);
  socket.binaryType = "arraybuffer";
  const arrived: (ArrayBuffer | string)[] = [];
  let opened = false;
  let closedWith: number | undefined;
  let wake = () => {};
  const hangUp = () => wake();
  const tooSlow = setTimeout(() => socket.close(), OPENING_MS);
  socket.onopen = () => {
    clearTimeout(tooSlow);
    opened = true;
    socket.send(`Bearer ${token ?? ""}`);
    socket.send(toBinary(method.input, create(method.input, request)));
  };
  socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
    arrived.push(data);
    wake();
  };
  socket.onclose = ({ code }) => {
    closedWith = code;
    wake();
  };
  socket.onerror = () => {
    closedWith ??= 0;
    wake();
  };
  signal?.addEventListener("abort", hangUp);
  try {
    for (;;) {
      const data = signal?.aborted ? undefined : arrived.shift();
      if (typeof data === "string") {
        const { code, reason, message, metadata } = fromJsonString(RefusedSchema, data);
        throw new TurnlogError(code, reason, message, { metadata });
      }
      if (data) yield fromBinary(method.output, new Uint8Array(data));
      else if (closedWith === FINISHED) return;
      else if (closedWith === undefined && !signal?.aborted)
        await new Promise<void>((resolve) => (wake = resolve));
      else
        throw opened
          ? new ConnectError("the WebSocket was cut", Code.Unavailable)
          : new NotOpened("the WebSocket did not open");
    }
  } finally {
    clearTimeout(tooSlow);
    signal?.removeEventListener("abort", hangUp);
    socket.close();
  }
}
