import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { gunzipSync } from "node:zlib";
import type { Span } from "../../run/span.ts";
import { messageOf, shorten } from "../../run/values.ts";
import { Malformed, objectAt, textOf } from "../containers/fields.ts";
import { spansOfOtlp } from "../containers/otlp-json.ts";
import { protobufStatus, spansOfProtobuf } from "../containers/otlp-protobuf.ts";
import { MAX_EXPORT_BYTES, tooLarge } from "../limits.ts";
import { isCrowded, TOO_CROWDED } from "./crowding.ts";
import { http } from "./node-http.ts";
import { CHANNEL_HEADER, type Sink } from "./sink.ts";

const JSON_TYPE = "application/json";
const PROTOBUF_TYPE = "application/x-protobuf";
const ROUTE = /^(?:\/+c\/([^/]+))?(?:\/+v1\/(traces|logs|metrics)\/?$)?/;
const TOO_LARGE = `${tooLarge("the body", MAX_EXPORT_BYTES)}; export smaller batches`;

/** An OTLP/HTTP server that does not listen itself: it is handed its connections. */
export function createHttpServer(sink: Sink): Server {
  // Closing an idle connection races with the exporter's next use of it.
  return http.createServer({ keepAliveTimeout: 0 }, (request, response) => handle(request, response, sink));
}

function handle(request: IncomingMessage, response: ServerResponse, sink: Sink): void {
  const { headers, method, url = "" } = request;
  const [path = ""] = url.split("?");
  const [, channel = textOf(headers[CHANNEL_HEADER]), signal] = ROUTE.exec(path) ?? [];
  const type = headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  const encoding = headers["content-encoding"]?.toLowerCase() ?? "identity";
  const binary = type === PROTOBUF_TYPE;

  const answer = (status: number, message?: string): void => {
    response.writeHead(status, { "content-type": binary ? PROTOBUF_TYPE : JSON_TYPE });
    response.end(binary ? message && protobufStatus(message) : JSON.stringify({ message }));
  };
  const refuse = (status: number, cause: string): void => {
    sink.onLoss(`an OTLP export was refused: ${cause}`, channel);
    answer(status, cause);
  };

  // Only browsers send an Origin, and a web page must not be able to sway a verdict, even by a loss.
  if (headers.origin !== undefined) return answer(403, "web pages may not send spans");
  if (method !== "POST") {
    response.setHeader("allow", "POST");
    return answer(signal ? 405 : 404, "send spans with POST /v1/traces");
  }
  if (!signal) return refuse(404, `it went to ${shorten(path, 80)}, which does not end in /v1/traces`);
  if (signal !== "traces") return void request.resume().on("end", () => answer(200));
  if (!binary && type !== JSON_TYPE) {
    return refuse(415, `its Content-Type is neither ${JSON_TYPE} nor ${PROTOBUF_TYPE}`);
  }
  if (!["identity", "gzip"].includes(encoding)) return refuse(415, "its Content-Encoding is not gzip");
  if (Number(headers["content-length"]) > MAX_EXPORT_BYTES) return refuse(413, TOO_LARGE);

  const chunks: Buffer[] = [];
  let size = 0;
  request.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_EXPORT_BYTES) chunks.push(chunk);
    else if (!response.headersSent) refuse(413, TOO_LARGE);
  });
  request.on("error", () => {
    if (!response.headersSent) sink.onLoss("an OTLP export was cut off before its end", channel);
  });
  request.on("end", () => {
    if (response.headersSent) return;
    let spans;
    try {
      // Nothing here awaits: the order of exports decides between calls that began in the same millisecond.
      const sent = Buffer.concat(chunks);
      const body = encoding === "gzip" ? gunzipSync(sent, { maxOutputLength: MAX_EXPORT_BYTES }) : sent;
      if (isCrowded(body, binary)) return refuse(413, TOO_CROWDED);
      spans = binary ? spansOfProtobuf(body) : spansOfJson(body);
    } catch (error) {
      const bomb = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
      return bomb ? refuse(413, TOO_LARGE) : refuse(400, messageOf(error));
    }
    if (spans.length > 0) sink.onSpans(spans, channel);
    answer(200);
  });
}

function spansOfJson(body: Buffer): Span[] {
  let parsed: unknown;
  try {
    parsed = JSON.parse(new TextDecoder().decode(body));
  } catch {
    // The parser's own message quotes the body, which may hold secrets.
    throw new Malformed("the body is not valid JSON");
  }
  const document = objectAt(parsed, "the body");
  const spans = spansOfOtlp(document);
  if (!spans && Object.keys(document).length > 0) throw new Malformed("the body has no resourceSpans");
  return spans ?? [];
}
