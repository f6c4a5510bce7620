// What OTLP tells a client to do with each answer.
import { once } from "node:events";
import { createServer } from "node:http";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { destinationOf } from "../../src/telemetry/destination.ts";
import { openProbe } from "../../src/telemetry/probe.ts";
import { guardEnvironment } from "../support/flight.ts";

async function probe(port: number, protocol: string, env = {}) {
  guardEnvironment({
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    ...env,
  });
  return (await openProbe(destinationOf("traces")))("ab".repeat(16), new AbortController().signal);
}

async function overHttp(
  code: number,
  { headers = {}, body = "" as string | Buffer, protocol = "http/protobuf" } = {},
) {
  const server = createServer((_, response) => response.writeHead(code, headers).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return probe((server.address() as any).port, protocol);
}

async function overGrpc(error: object | null, reply?: Buffer, env = {}) {
  const server = new Server();
  const same = (bytes: Buffer) => bytes;
  const path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
  server.register(path, (_: unknown, answer: any) => answer(error, reply), same, same, "unary");
  const port = await new Promise<number>((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (fault, bound) =>
      fault ? reject(fault) : resolve(bound),
    ),
  );
  onTestFinished(() => server.forceShutdown());
  return probe(port, "grpc", env);
}

const field = (id: number, ...parts: (Buffer | string)[]) => {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([id * 8 + 2, bytes.length]), bytes]);
};

test("only 429, 502, 503 and 504 are tried again", async () => {
  const retried = [];
  for (const code of [400, 401, 408, 413, 429, 500, 501, 502, 503, 504]) {
    if ((await overHttp(code))!.retry) retried.push(code);
  }
  expect(retried).toEqual([429, 502, 503, 504]);
});

test("Retry-After may be seconds or a date", async () => {
  const asked = async (value: string) =>
    (await overHttp(429, { headers: { "retry-after": value } }))!.retryAfterMs;
  expect(await asked("7")).toBe(7000);
  expect(await asked(new Date(Date.now() + 3_600_000).toUTCString())).toBeGreaterThan(3_000_000);
  expect(await asked("soon")).toBeUndefined();
});

test("a partial success is a failure that is not tried again", async () => {
  const rejected = { reason: "it rejected 3 of the items", retry: false };
  const body = field(1, "\x08\x03");
  expect(await overHttp(200, { body })).toEqual(rejected);
  expect(await overGrpc(null, body)).toEqual(rejected);
  const json = (text: string) => overHttp(200, { body: text, protocol: "http/json" });
  expect(await json('{"partialSuccess":{"rejectedLogRecords":"3"}}')).toEqual(rejected);
  expect(await json('{"partialSuccess":{}}')).toBeUndefined();
  expect(await overHttp(200, { body: "OK" })).toBeUndefined();
});

test("gRPC tries again after OTLP's codes, and after exhaustion only with a RetryInfo", async () => {
  expect(await overGrpc({ code: status.DATA_LOSS })).toMatchObject({ retry: true });
  expect(await overGrpc({ code: status.OUT_OF_RANGE })).toMatchObject({ retry: true });
  expect(await overGrpc({ code: status.INTERNAL })).toMatchObject({ retry: false });
  const code = status.RESOURCE_EXHAUSTED;
  expect(await overGrpc({ code })).toMatchObject({ retry: false });
  const metadata = new Metadata();
  const info = [field(1, "type.googleapis.com/google.rpc.RetryInfo"), field(2, field(1, "\x08\x05"))];
  metadata.set("grpc-status-details-bin", field(3, ...info));
  expect(await overGrpc({ code, metadata })).toMatchObject({ retry: true, retryAfterMs: 5000 });
});

test("a header that gRPC cannot carry is refused without being quoted", async () => {
  const sending = overGrpc(null, Buffer.alloc(0), { OTEL_EXPORTER_OTLP_HEADERS: "key=s%C3%A9cret" });
  await expect(sending).rejects.toThrow(/^OTEL_EXPORTER_OTLP_HEADERS .* no header may hold$/);
});
