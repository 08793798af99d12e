export { Code } from "@connectrpc/connect";

export * from "./client.js";
export { TurnlogError } from "./error.js";
export * from "./gen/turnlog/v1/access_pb.js";
export * from "./gen/turnlog/v1/audit_pb.js";
export * from "./gen/turnlog/v1/combatant_pb.js";
export * from "./gen/turnlog/v1/command_pb.js";
export * from "./gen/turnlog/v1/dice_pb.js";
export * from "./gen/turnlog/v1/effect_pb.js";
export * from "./gen/turnlog/v1/encounter_pb.js";
export * from "./gen/turnlog/v1/event_pb.js";
export * from "./gen/turnlog/v1/log_pb.js";
export * from "./gen/turnlog/v1/roster_pb.js";
export * from "./gen/turnlog/v1/service_pb.js";
export * from "./gen/turnlog/v1/system_pb.js";
export * from "./gen/turnlog/v1/turn_pb.js";
export * from "./gen/turnlog/v1/view_pb.js";
