import {
  type ConnectionInjector,
  type handleUnaryCall,
  type Metadata,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  status,
} from "@grpc/grpc-js";
import { messageOf } from "../../run/values.ts";
import { spansOfProtobuf } from "../containers/otlp-protobuf.ts";
import { MAX_EXPORT_BYTES, tooLarge } from "../limits.ts";
import { isCrowded, TOO_CROWDED } from "./crowding.ts";
import { CHANNEL_HEADER, type Sink } from "./sink.ts";

const TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const IGNORED = [
  "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
  "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
];
const ACCEPTED = Buffer.alloc(0);

function channelOf(metadata: Metadata | undefined): string | undefined {
  return metadata?.get(CHANNEL_HEADER)[0]?.toString();
}

/** An OTLP/gRPC server that does not listen itself: it is handed its connections. */
export function createGrpcServer(sink: Sink): ConnectionInjector {
  const server = new Server({
    "grpc.max_receive_message_length": MAX_EXPORT_BYTES,
    "grpc.enable_channelz": 0,
    interceptors: [reportUndelivered(sink)],
  });
  const serve = (path: string, handler: handleUnaryCall<Buffer, Buffer>): boolean =>
    server.register(path, handler, same, same, "unary");

  for (const path of IGNORED) serve(path, (_, answer) => answer(null, ACCEPTED));
  serve(TRACES, ({ request, metadata }, answer) => {
    const refuse = (code: status, details: string): void => {
      sink.onLoss(`an OTLP export was refused: ${details}`, channelOf(metadata));
      answer({ code, details });
    };
    if (isCrowded(request, true)) return refuse(status.RESOURCE_EXHAUSTED, TOO_CROWDED);
    let spans;
    try {
      spans = spansOfProtobuf(request);
    } catch (error) {
      return refuse(status.INVALID_ARGUMENT, messageOf(error));
    }
    if (spans.length > 0) sink.onSpans(spans, channelOf(metadata));
    answer(null, ACCEPTED);
  });
  return server.createConnectionInjector(ServerCredentials.createInsecure());
}

function same(bytes: Buffer): Buffer {
  return bytes;
}

/** The library refuses some exports without calling the handler. Only the end of the call shows that. */
function reportUndelivered(sink: Sink): ServerInterceptor {
  return ({ path }, call) => {
    let sent: Metadata | undefined;
    let settled = path !== TRACES;
    return new ServerInterceptingCall(call, {
      start: (begin) =>
        begin({
          onReceiveMetadata(metadata, next) {
            sent = metadata;
            next(metadata);
          },
          onReceiveHalfClose(next) {
            settled = true;
            next();
          },
          onCancel() {
            if (settled) return;
            settled = true;
            const cause = `an OTLP/gRPC export was cut off or badly compressed, or ${tooLarge("it", MAX_EXPORT_BYTES)}`;
            sink.onLoss(cause, channelOf(sent));
          },
        }),
    });
  };
}
