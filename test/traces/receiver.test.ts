import { once } from "node:events";
import { connect } from "node:net";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BasicTracerProvider, BatchSpanProcessor, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../src/input/input-error.ts";
import type { Span } from "../../src/run/span.ts";
import { MAX_EXPORT_BYTES } from "../../src/traces/limits.ts";
import { startReceiver } from "../../src/traces/receiver.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";
import { otlpOf, spansOf, storyOf, tool } from "./support.ts";

async function listening(ports: { httpPort?: number; grpcPort?: number } = {}) {
  const spans: Span[] = [];
  const channels: unknown[] = [];
  const losses: [string, unknown][] = [];
  const receiver = await startReceiver({
    httpPort: 0,
    ...ports,
    onSpans(batch, channel) {
      spans.push(...batch);
      channels.push(channel);
    },
    onLoss: (cause, channel) => losses.push([cause, channel]),
  });
  onTestFinished(() => receiver.close());
  return { ...receiver, spans, channels, losses, url: `http://127.0.0.1:${receiver.httpPort}` };
}

function onChannel(channel: string) {
  const metadata = new Metadata();
  metadata.set("x-spanwarden-channel", channel);
  return metadata;
}

const EXPORTERS = {
  json: (url: string, compression: any) => new JsonExporter({ url: `${url}/c/mine/v1/traces`, compression }),
  protobuf: (url: string, compression: any) =>
    new ProtobufExporter({
      url: `${url}/v1/traces`,
      headers: { "x-spanwarden-channel": "mine" },
      compression,
    }),
  grpc: (url: string, compression: any) =>
    new GrpcExporter({ url, metadata: onChannel("mine"), compression }),
};
const BODY = JSON.stringify(otlpOf(spansOf(tool("lookup"))));
const EMPTY_MESSAGES = Buffer.alloc(8_000_002, "\n\0");
const post = (url: string, body: any, headers = {}) =>
  fetch(url, { method: "POST", body, headers: { "content-type": "application/json", ...headers } });

describe.each(Object.entries(EXPORTERS))("the official %s exporter", (_, exporter) => {
  test("delivers a large text that only looks like millions of objects", async () => {
    const { url, spans } = await listening();
    const provider = new BasicTracerProvider({
      spanProcessors: [new BatchSpanProcessor(exporter(url, "none"))],
    });
    const text = `\\"${"{}".repeat(4_100_000)}`;
    provider.getTracer("t").startSpan("large", { attributes: { text } }).end();
    await provider.shutdown();
    expect(spans.map(({ attributes }) => attributes.text === text)).toEqual([true]);
  });

  test.each(["none", "gzip"])("delivers every field with compression %s", async (compression) => {
    const { url, spans, channels, losses } = await listening();
    const provider = new BasicTracerProvider({
      spanProcessors: [new BatchSpanProcessor(exporter(url, compression))],
    });
    const attributes = {
      text: "héllo 世界",
      empty: "",
      zero: 0,
      negative: -7,
      half: 0.5,
      no: false,
      list: ["a", "b"],
    };
    const parent = { traceId: "ab".repeat(16), spanId: "cd".repeat(8), traceFlags: 1 };
    const sent = provider
      .getTracer("test")
      .startSpan(
        "work",
        { kind: SpanKind.CLIENT, attributes, startTime: [1_700_000_000, 1] },
        trace.setSpanContext(ROOT_CONTEXT, parent),
      );
    sent
      .addEvent("note", { n: 1 }, [1_700_000_000, 5])
      .setStatus({ code: SpanStatusCode.ERROR, message: "no" });
    sent.end([1_700_000_000, 999_999_999]);
    await provider.shutdown();

    expect({ channels, losses }).toEqual({ channels: ["mine"], losses: [] });
    expect(spans).toEqual([
      {
        traceId: parent.traceId,
        scope: "test",
        spanId: sent.spanContext().spanId,
        parentId: parent.spanId,
        name: "work",
        kind: "client",
        startNs: 1_700_000_000_000_000_001n,
        endNs: 1_700_000_000_999_999_999n,
        failed: true,
        statusMessage: "no",
        attributes,
        events: [{ name: "note", timeNs: 1_700_000_000_000_000_005n, attributes: { n: 1 } }],
        resource: expect.objectContaining({ "service.name": expect.any(String) }),
      },
    ]);
  });
});

describe.each([
  ["batched", BatchSpanProcessor, "json"],
  ["one by one", SimpleSpanProcessor, "protobuf"],
  ["one by one", SimpleSpanProcessor, "grpc"],
] as const)("the order of tools from the real SDK, exported %s", (_, Processor, protocol) => {
  async function stories(count: number, work: (begin: (name: string) => { end(): void }) => unknown) {
    const { url, spans } = await listening();
    const provider = new BasicTracerProvider({
      spanProcessors: [new Processor(EXPORTERS[protocol](url, "none"))],
    });
    const tracer = provider.getTracer("test");
    const told = new Set<string>();
    for (let run = 0; run < count; run++) {
      const root = tracer.startSpan("agent");
      await work((name) =>
        tracer.startSpan(name, { attributes: { "tool.name": name } }, trace.setSpan(ROOT_CONTEXT, root)),
      );
      root.end();
      await provider.forceFlush();
      told.add(storyOf(runFromSpans("", spans.splice(0))).join(" "));
    }
    await provider.shutdown();
    return [...told];
  }

  test.each([
    ["lookup", "refund"],
    ["refund", "lookup"],
  ])(`${protocol}: instant %s, then %s, is never misread`, async (first, second) => {
    const told = await stories(200, (begin) => [first, second].forEach((name) => begin(name).end()));
    expect(told).toEqual([`${first}( )${first} ${second}( )${second}`]);
  });

  test(`${protocol}: parallel tools stay overlapped`, async () => {
    const told = await stories(40, async (begin) => {
      const running = [begin("lookup"), begin("refund")];
      await sleep(4);
      for (const span of running) span.end();
    });
    for (const story of told) expect(story).toMatch(/^\w+\( \w+\( \)/);
  });
});

describe("HTTP", () => {
  test("answers in the request's own encoding", async () => {
    const { url } = await listening();
    const json = await post(`${url}/v1/traces`, BODY);
    expect([json.status, await json.text()]).toEqual([200, "{}"]);
    const binary = await post(`${url}/v1/traces`, "", { "content-type": "application/x-protobuf" });
    expect([binary.status, binary.headers.get("content-type"), await binary.text()]).toEqual([
      200,
      "application/x-protobuf",
      "",
    ]);
  });

  test("accepts and ignores logs and metrics", async () => {
    const { url, spans, losses } = await listening();
    const logs = new OTLPLogExporter({ url: `${url}/c/mine/v1/logs` });
    expect(await new Promise((resolve) => logs.export([], resolve))).toMatchObject({ code: 0 });
    expect((await post(`${url}/v1/metrics`, "{}")).status).toBe(200);
    expect({ spans, losses }).toEqual({ spans: [], losses: [] });
  });

  test.each([
    [400, "not valid JSON", "/v1/traces", '{"secret', {}],
    [400, "no resourceSpans", "/v1/traces", '{"spans":[]}', {}],
    [400, "spanId should be 16 hex digits", "/v1/traces", BODY.replace("0000000000000001", "no!"), {}],
    [400, "damaged or cut off", "/v1/traces", "\n\x7f\x12", { "content-type": "application/x-protobuf" }],
    [400, "incorrect header", "/v1/traces", BODY, { "content-encoding": "gzip" }],
    [
      413,
      "limit of 64 MiB",
      "/v1/traces",
      gzipSync(Buffer.alloc(MAX_EXPORT_BYTES + 1)),
      { "content-encoding": "gzip" },
    ],
    [413, "limit of 4 million", "/v1/traces", `{"resourceSpans":[${"{},".repeat(4e6)}{}]}`, {}],
    [413, "limit of 4 million", "/v1/traces", EMPTY_MESSAGES, { "content-type": "application/x-protobuf" }],
    [415, "Content-Type", "/v1/traces", BODY, { "content-type": "text/plain" }],
    [415, "Content-Encoding", "/v1/traces", BODY, { "content-encoding": "zstd" }],
    [404, "does not end in /v1/traces", "", BODY, {}],
  ])("answers %i and reports the loss: %s", async (code, cause, route, body, headers) => {
    const { url, spans, losses } = await listening();
    const answer = await post(`${url}/c/mine${route}`, body, headers);
    expect(answer.status).toBe(code);
    expect(await answer.text()).toContain(cause);
    expect({ spans, losses }).toEqual({ spans: [], losses: [[expect.stringContaining(cause), "mine"]] });
    expect(losses[0][0]).not.toContain("secret");
  });

  test.each([
    [100, "cut off"],
    [MAX_EXPORT_BYTES + 1, "limit of 64 MiB"],
  ])("reports a body that promises %i bytes and stops", async (length, cause) => {
    const { httpPort, losses } = await listening();
    const head = `POST /c/mine/v1/traces HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\ncontent-length: ${length}`;
    await once(connect(httpPort, "127.0.0.1").end(`${head}\r\n\r\n{`).resume(), "close");
    await vi.waitFor(() => expect(losses).toEqual([[expect.stringContaining(cause), "mine"]]), 30_000);
  });

  test("lets no web page add spans or cause a loss", async () => {
    const { url, spans, losses } = await listening();
    const origin = "https://example.com";
    expect((await post(`${url}/v1/traces`, BODY, { origin })).status).toBe(403);
    const preflight = await fetch(`${url}/v1/traces`, { method: "OPTIONS", headers: { origin } });
    expect(preflight.headers.get("access-control-allow-origin")).toBeNull();
    expect({ spans, losses }).toEqual({ spans: [], losses: [] });
  });

  const hasIpv6 = Object.values(networkInterfaces()).some((list) =>
    list?.some(({ address }) => address === "::1"),
  );
  test.runIf(hasIpv6)("listens on ::1 too", async () => {
    const { httpPort } = await listening();
    expect((await post(`http://[::1]:${httpPort}/v1/traces`, BODY)).status).toBe(200);
  });
});

describe("gRPC", () => {
  test.each([
    ["trace.v1.TraceService", Buffer.from("\n\x7f\x12"), status.INVALID_ARGUMENT, 1],
    ["trace.v1.TraceService", Buffer.alloc(MAX_EXPORT_BYTES + 1), status.RESOURCE_EXHAUSTED, 1],
    ["trace.v1.TraceService", Buffer.alloc(MAX_EXPORT_BYTES + 1), status.RESOURCE_EXHAUSTED, 1, 0],
    ["trace.v1.TraceService", EMPTY_MESSAGES, status.RESOURCE_EXHAUSTED, 1],
    ["logs.v1.LogsService", Buffer.from("anything"), undefined, 0],
    ["metrics.v1.MetricsService", Buffer.from("anything"), undefined, 0],
  ])(
    "a call to %s on the second port is refused only with a loss (case %#)",
    async (service, body, code, lost, compression = 2) => {
      const { grpcPort, httpPort, losses } = await listening({ grpcPort: 0 });
      expect(grpcPort).not.toBe(httpPort);
      const client = new Client(`127.0.0.1:${grpcPort}`, credentials.createInsecure(), {
        "grpc.default_compression_algorithm": compression,
        "grpc.enable_http_proxy": 0,
      });
      onTestFinished(() => client.close());
      const same = (bytes: Buffer) => bytes;
      const error = await new Promise<any>((resolve) =>
        client.makeUnaryRequest(
          `/opentelemetry.proto.collector.${service}/Export`,
          same,
          same,
          body,
          onChannel("mine"),
          resolve,
        ),
      );
      expect(error?.code).toBe(code);
      await vi.waitFor(
        () => expect(losses.map(([, channel]) => channel)).toEqual(Array(lost).fill("mine")),
        30_000,
      );
    },
  );
});

test.each([
  ["httpPort", "--otlp-port"],
  ["grpcPort", "--otlp-grpc-port"],
])("a %s in use names the flag that changes it", async (option, flag) => {
  const { httpPort } = await listening();
  const failure = await listening({ [option]: httpPort }).catch((error) => error);
  expect(failure).toBeInstanceOf(InputError);
  expect(failure.message).toMatch(new RegExp(`Port ${httpPort} is in use.*${flag}`));
});
