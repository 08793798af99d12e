import {
  create,
  type DescMessage,
  type DescMethodServerStreaming,
  equals,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { type CallOptions, type Client as Stub, Code, createClient } from "@connectrpc/connect";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";

import { applyChange } from "./changes.js";
import { explain, TurnlogError } from "./error.js";
import {
  type WatchCampaignResponse,
  WatchCampaignResponseSchema,
} from "./gen/turnlog/v1/campaign_calls_pb.js";
import type { CommandSchema } from "./gen/turnlog/v1/command_pb.js";
import type { SubmitResponse } from "./gen/turnlog/v1/encounter_pb.js";
import type { Revision } from "./gen/turnlog/v1/log_pb.js";
import type { SimulateResponse } from "./gen/turnlog/v1/odds_pb.js";
import { EncounterService } from "./gen/turnlog/v1/service_pb.js";
import { type View, ViewSchema } from "./gen/turnlog/v1/view_pb.js";
import { callOnSocket, NotOpened } from "./socket.js";

const CALL_SILENCE_MS = 40_000;
// The server sends a heartbeat within 12 seconds.
const STREAM_SILENCE_MS = 18_000;

type Methods = (typeof EncounterService)["method"];
type Rpc = Stub<typeof EncounterService>;
export type UnaryMethod = {
  [M in keyof Methods]: Methods[M]["methodKind"] extends "unary" ? M : never;
}[keyof Methods];
export type RequestOf<M extends keyof Methods> = MessageInitShape<Methods[M]["input"]>;
export type ResponseOf<M extends UnaryMethod> = Awaited<ReturnType<Rpc[M]>>;

export type CommandInit = MessageInitShape<typeof CommandSchema>;
type Kind = Exclude<NonNullable<CommandInit["kind"]>, { case: undefined }>;

/** Builds a command, as in `command("endTurn", { turn: view.turn })`. */
export function command<K extends Kind["case"]>(
  name: K,
  value: Extract<Kind, { case: K }>["value"],
): CommandInit {
  return { kind: { case: name, value } } as CommandInit;
}

export interface ClientOptions {
  /** The server's HTTP port, such as `http://127.0.0.1:7421`. */
  url: string;
  token?: string;
  /** By default calls use Connect, and streams a WebSocket where there is one. Naming a protocol turns that off. */
  protocol?: "connect" | "grpc-web";
  /** How long a call is repeated while the server cannot be reached. The default is 30 seconds. */
  retryMs?: number;
  /** How long a call or a stream may stay silent before it is made again. The defaults are 40 and 18 seconds. */
  silenceMs?: number;
}

export interface WatchOptions {
  /** Ends the watch without an error. */
  signal?: AbortSignal;
  /** Called with false when the stream breaks, and with true when it delivers. */
  onConnection?: (online: boolean) => void;
}

export interface ExportedFile {
  name: string;
  blob: Blob;
}

// crypto.randomUUID is missing from pages served over plain HTTP, as on a home network.
export function newRequestId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Waits longer after each failure, with jitter so that a restarted server is not met by everyone at once. */
function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(100 * 2 ** failures, 2000) * (0.5 + Math.random() / 2));
    signal?.addEventListener("abort", wake);
  });
}

/** Sending a request that cannot be serialized fails in a way that looks like a broken connection. */
function checked<D extends DescMessage>(schema: D, request: MessageInitShape<D>): MessageInitShape<D> {
  try {
    toBinary(schema, create(schema, request));
    return request;
  } catch (cause) {
    const message = `This is no ${schema.name}: ${cause instanceof Error ? cause.message : String(cause)}`;
    throw new TurnlogError(Code.InvalidArgument, "BAD_MESSAGE", message, { cause });
  }
}

/** Node 20 forgets a request's signal once the request is garbage collected, and would keep the stream open. */
const abortableFetch: typeof fetch = async (input, init) => {
  const response = await fetch(input, init);
  if (response.status !== 200 || !response.body || !init?.signal) return response;
  return new Response(response.body.pipeThrough(new TransformStream(), { signal: init.signal }), response);
};

/** Calls that are safe to repeat, and streams that resume. Failures are thrown as `TurnlogError`. */
export class Client {
  readonly url: string;
  /** The generated stub with the token attached: no request ids, retries or resuming. */
  readonly rpc: Rpc;
  private readonly retryMs: number;
  private readonly silenceMs?: number;
  private readonly token?: string;
  private readonly useSockets: boolean;

  constructor({ url, token, protocol, retryMs = 30_000, silenceMs }: ClientOptions) {
    this.token = token;
    this.useSockets = !protocol && "WebSocket" in globalThis && /^https?:/.test(url);
    this.url = url;
    this.retryMs = retryMs;
    this.silenceMs = silenceMs;
    // fetch would reject such a header in a way that looks like a network failure.
    if (token && !/^[\x21-\x7e]+$/.test(token)) {
      const message = "The token holds a character that no token has. Copy it again.";
      throw new TurnlogError(Code.Unauthenticated, "", message);
    }
    const transport = (protocol === "grpc-web" ? createGrpcWebTransport : createConnectTransport)({
      baseUrl: url,
      useBinaryFormat: true,
      fetch: abortableFetch,
      interceptors: [
        (next) => (request) => {
          if (token) request.header.set("Authorization", `Bearer ${token}`);
          return next(request);
        },
      ],
    });
    this.rpc = createClient(EncounterService, transport);
  }

  /** Makes any unary call. A missing request id is made up once, and kept through every retry. */
  async call<M extends UnaryMethod>(
    method: M,
    request: RequestOf<M>,
    { signal, retryMs = this.retryMs }: { signal?: AbortSignal; retryMs?: number } = {},
  ): Promise<ResponseOf<M>> {
    const needsId = "requestId" in EncounterService.method[method].input.field;
    const hasId = "requestId" in request && Boolean(request.requestId);
    const sent = needsId && !hasId ? { ...request, requestId: newRequestId() } : request;
    checked<DescMessage>(EncounterService.method[method].input, sent);
    const send = this.rpc[method] as (request: unknown, options: CallOptions) => Promise<ResponseOf<M>>;
    const deadline = Date.now() + retryMs;
    for (let failures = 0; ; failures++) {
      try {
        // An import is silent until all of its archive is sent and verified.
        return await send(sent, {
          signal,
          timeoutMs: method === "importArchive" ? undefined : (this.silenceMs ?? CALL_SILENCE_MS),
        });
      } catch (thrown) {
        signal?.throwIfAborted();
        const error = explain(thrown, this.url);
        if (!error.transient || Date.now() >= deadline) throw error;
      }
      await backOff(failures, signal);
    }
  }

  /** Carries out the commands as one revision, all or nothing. */
  submit(encounterId: string, ...commands: CommandInit[]): Promise<SubmitResponse> {
    return this.call("submit", { encounterId, commands });
  }

  /** The view now and after each change. After a break it goes on with the view of that moment. */
  async *watchTurnOrder(
    encounterId: string,
    options: WatchOptions & { asSpectator?: boolean } = {},
  ): AsyncGenerator<View> {
    const method = EncounterService.method.watchTurnOrder;
    const request = checked(method.input, { encounterId, asSpectator: options.asSpectator, changes: true });
    const open = (signal: AbortSignal) => this.stream(method, request, signal);
    let shown: View | undefined;
    for await (const answer of this.follow(open, options)) {
      const view = answer.change && shown ? applyChange(shown, answer.change) : answer.view;
      // A resumed stream opens with the present view, which the caller may have already.
      if (!view || (view.revision === shown?.revision && equals(ViewSchema, view, shown))) continue;
      yield (shown = view);
    }
  }

  /** The campaign and its running fight, now and after each change. Each answer has one of the two. */
  async *watchCampaign(
    campaignId: string,
    options: WatchOptions & { asSpectator?: boolean } = {},
  ): AsyncGenerator<WatchCampaignResponse> {
    const method = EncounterService.method.watchCampaign;
    const request = checked(method.input, { campaignId, asSpectator: options.asSpectator, changes: true });
    const open = (signal: AbortSignal) => this.stream(method, request, signal);
    const shown: { campaign?: WatchCampaignResponse; fight?: WatchCampaignResponse } = {};
    for await (const answer of this.follow(open, options)) {
      if (answer.fightChange && shown.fight?.fight)
        answer.fight = applyChange(shown.fight.fight, answer.fightChange);
      delete answer.fightChange;
      const kind = answer.fight ? "fight" : "campaign";
      // A resumed stream opens with the present views, which the caller may have already.
      if (!answer[kind] || (shown[kind] && equals(WatchCampaignResponseSchema, answer, shown[kind])))
        continue;
      // A fight that the group comes back to is given again, even if it has not changed.
      if (answer.campaign && answer.campaign.runningId !== shown.fight?.fight?.encounterId)
        delete shown.fight;
      yield (shown[kind] = answer);
    }
  }

  /** Every revision after `afterRevision`, once and in order, across any number of breaks. */
  async *watchEvents(
    encounterId: string,
    options: WatchOptions & { afterRevision?: number; afterHead?: string } = {},
  ): AsyncGenerator<Revision> {
    let { afterRevision, afterHead } = options;
    checked(EncounterService.method.watchEvents.input, { encounterId, afterRevision, afterHead });
    const open = (signal: AbortSignal) =>
      this.stream(EncounterService.method.watchEvents, { encounterId, afterRevision, afterHead }, signal);
    for await (const { revision } of this.follow(open, options)) {
      if (!revision) continue;
      [afterRevision, afterHead] = [revision.revision, revision.head];
      yield revision;
    }
  }

  /** An archive, a transcript, a spreadsheet or a report, whole or not at all. */
  async export(request: RequestOf<"exportEncounter">): Promise<ExportedFile> {
    checked(EncounterService.method.exportEncounter.input, request);
    const parts: BlobPart[] = [];
    let [name, type] = ["", ""];
    try {
      for await (const part of this.rpc.exportEncounter(request)) {
        name ||= part.fileName;
        type ||= part.mediaType;
        parts.push(new Uint8Array(part.data));
      }
    } catch (thrown) {
      throw explain(thrown, this.url);
    }
    return { name, blob: new Blob(parts, { type }) };
  }

  /** A simulation's progress, and its results in the last message. The signal stops it without an error. */
  async *simulate(
    request: RequestOf<"simulate">,
    { signal }: { signal?: AbortSignal } = {},
  ): AsyncGenerator<SimulateResponse> {
    checked(EncounterService.method.simulate.input, request);
    try {
      // A socket takes only a small request.
      if (request.entries?.length) yield* this.rpc.simulate(request, { signal });
      else yield* this.stream(EncounterService.method.simulate, request, signal);
    } catch (thrown) {
      if (!signal?.aborted) throw explain(thrown, this.url);
    }
  }

  /** On a WebSocket, since tunnels hold a streamed HTTP answer back and a browser allows only six. */
  private async *stream<I extends DescMessage, O extends DescMessage>(
    method: DescMethodServerStreaming<I, O>,
    request: MessageInitShape<I>,
    signal?: AbortSignal,
  ): AsyncGenerator<MessageShape<O>> {
    for (let tries = this.useSockets ? 2 : 0; tries; tries--) {
      try {
        return yield* callOnSocket(this.url, this.token, method, request, signal);
      } catch (thrown) {
        if (!(thrown instanceof NotOpened) || signal?.aborted) throw thrown;
      }
      // This throws while the server is away. If it is there and opens no socket, a proxy lets none through.
      await this.rpc.getCaller({}, { signal });
    }
    const send = this.rpc[method.localName as keyof Rpc] as (
      request: unknown,
      options: CallOptions,
    ) => AsyncIterable<MessageShape<O>>;
    yield* send(request, { signal });
  }

  private async *follow<T>(
    open: (signal: AbortSignal) => AsyncIterable<T>,
    { signal, onConnection }: WatchOptions,
  ): AsyncGenerator<T> {
    // With nobody to tell, a watch on a wrong address would wait for ever in silence.
    if (!onConnection) {
      await this.call("getCaller", {}, { signal }).catch((error: unknown) => {
        if (!signal?.aborted) throw error;
      });
    }
    for (let failures = 0, broken = false; !signal?.aborted; failures++, broken = true) {
      const attempt = new AbortController();
      const hangUp = () => attempt.abort();
      signal?.addEventListener("abort", hangUp);
      // A connection can die without a word. The server's heartbeats are how to tell.
      let watchdog = setTimeout(hangUp, this.silenceMs ?? STREAM_SILENCE_MS);
      try {
        for await (const message of open(attempt.signal)) {
          clearTimeout(watchdog);
          failures = 0;
          onConnection?.(true);
          yield message;
          watchdog = setTimeout(hangUp, this.silenceMs ?? STREAM_SILENCE_MS);
        }
      } catch (thrown) {
        const error = explain(thrown, this.url);
        // After a broken connection the server may still count this client's old streams.
        const stale = error.reason === "TOO_MANY_WATCHERS" && broken;
        if (!error.transient && !stale) throw error;
      } finally {
        clearTimeout(watchdog);
        signal?.removeEventListener("abort", hangUp);
        hangUp();
      }
      if (signal?.aborted) return;
      onConnection?.(false);
      await backOff(failures, signal);
    }
  }
}
