import { create, type DescMessage, type JsonObject, type MessageInitShape, toJson } from "@bufbuild/protobuf";

/** A typed form of a system or a ruleset, such as a declaration or stats, as a command carries them. */
export function form<D extends DescMessage>(schema: D, fields: MessageInitShape<D>): JsonObject {
  return toJson(schema, create(schema, fields), { useProtoFieldName: true }) as JsonObject;
}
