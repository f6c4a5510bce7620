import { createRequire } from "node:module";
import type { IField, Reader, Root, Type } from "protobufjs";
import type { Span } from "../../run/span.ts";
import { messageOf } from "../../run/values.ts";
import { Malformed } from "./fields.ts";
import { spansOfOtlp } from "./otlp-json.ts";

const one = (id: number, type: string): IField => ({ id, type });
const many = (id: number, type: string): IField => ({ id, type, rule: "repeated" });

const anyValue = {
  stringValue: one(1, "string"),
  boolValue: one(2, "bool"),
  intValue: one(3, "int64"),
  doubleValue: one(4, "double"),
  arrayValue: one(5, "ArrayValue"),
  kvlistValue: one(6, "KeyValueList"),
  bytesValue: one(7, "bytes"),
};

/** The fields of opentelemetry-proto that a run needs, under their OTLP JSON names. */
const MESSAGES = {
  Request: { fields: { resourceSpans: many(1, "ResourceSpans") } },
  ResourceSpans: { fields: { resource: one(1, "Resource"), scopeSpans: many(2, "ScopeSpans") } },
  Resource: { fields: { attributes: many(1, "KeyValue") } },
  ScopeSpans: { fields: { scope: one(1, "Scope"), spans: many(2, "Span") } },
  Scope: { fields: { name: one(1, "string") } },
  Span: {
    fields: {
      traceId: one(1, "bytes"),
      spanId: one(2, "bytes"),
      parentSpanId: one(4, "bytes"),
      name: one(5, "string"),
      kind: one(6, "int32"),
      startTimeUnixNano: one(7, "fixed64"),
      endTimeUnixNano: one(8, "fixed64"),
      attributes: many(9, "KeyValue"),
      events: many(11, "Event"),
      status: one(15, "Status"),
    },
  },
  Event: {
    fields: { timeUnixNano: one(1, "fixed64"), name: one(2, "string"), attributes: many(3, "KeyValue") },
  },
  Status: { fields: { message: one(2, "string"), code: one(3, "int32") } },
  KeyValue: { fields: { key: one(1, "string"), value: one(2, "AnyValue") } },
  AnyValue: { fields: anyValue, oneofs: { value: { oneof: Object.keys(anyValue) } } },
  ArrayValue: { fields: { values: many(1, "AnyValue") } },
  KeyValueList: { fields: { values: many(1, "KeyValue") } },
  RpcStatus: { fields: { message: one(2, "string") } },
};

let root: Root | undefined;

// Loaded on first use, and without awaiting, so that exports are handed on in the order they came.
function library(): { Root: typeof Root; Reader: typeof Reader } {
  return createRequire(import.meta.url)("protobufjs/light") as ReturnType<typeof library>;
}

function schema(): Root {
  return (root ??= library().Root.fromJSON({ nested: MESSAGES }));
}

/** How many messages decoding would build. It stops once past `most`, and leaves damage to the decoder. */
export function messagesIn(bytes: Buffer, most: number): number {
  const reader = library().Reader.create(bytes);
  let count = 0;
  const walk = ({ fieldsById }: Type, end: number): void => {
    while (reader.pos < end && count <= most) {
      const tag = reader.uint32();
      const inner = fieldsById[tag >>> 3]?.resolvedType;
      if (inner && (tag & 7) === 2) {
        count++;
        walk(inner as Type, reader.uint32() + reader.pos);
      } else reader.skipType(tag & 7);
    }
  };
  try {
    walk((schema().resolveAll() as Root).lookupType("Request"), bytes.length);
  } catch {
    // The decoder meets the same fault, and names it.
  }
  return count;
}

export function spansOfProtobuf(bytes: Buffer): Span[] {
  const request = schema().lookupType("Request");
  let document;
  try {
    document = request.toObject(request.decode(bytes), { longs: String });
  } catch (error) {
    throw new Malformed(`the OTLP protobuf is damaged or cut off (${messageOf(error)})`);
  }
  return spansOfOtlp(document) ?? [];
}

/** A `google.rpc.Status`, which is how OTLP explains a refusal. */
export function protobufStatus(message: string): Uint8Array {
  return schema().lookupType("RpcStatus").encode({ message }).finish();
}
