import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

/** A call that failed. The message names the cause and the way out. */
export class TurnlogError extends Error {
  override name = "TurnlogError";

  constructor(
    readonly code: Code,
    /** The service's `ErrorInfo` reason, such as "REQUEST_ID_REUSED". Empty when the service did not answer. */
    readonly reason: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** True when the same call may succeed later. Writes carry a request id, so repeating one is safe. */
  get transient(): boolean {
    return this.code === Code.Unavailable;
  }
}

// What a broken connection is reported as, depending on the runtime and on when it broke.
const BROKEN = [Code.Unknown, Code.Canceled, Code.DeadlineExceeded, Code.Unavailable, Code.Internal];

function reasonOf(error: ConnectError): string {
  for (const detail of error.details) {
    if (!("type" in detail) || detail.type !== "google.rpc.ErrorInfo") continue;
    const reader = new BinaryReader(detail.value);
    while (reader.pos < reader.len) {
      const [field, wireType] = reader.tag();
      if (field === 1) return reader.string();
      reader.skip(wireType);
    }
  }
  return "";
}

export function explain(thrown: unknown, url: string): TurnlogError {
  const cause = ConnectError.from(thrown);
  const reason = reasonOf(cause);
  if (reason || !BROKEN.includes(cause.code)) {
    return new TurnlogError(cause.code, reason, cause.rawMessage, { cause });
  }
  const message = `No answer from ${url} (${cause.rawMessage}). Check that the server is running.`;
  return new TurnlogError(Code.Unavailable, "", message, { cause });
}
