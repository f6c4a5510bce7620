import { expect, test } from "vitest";
import { project, spanwarden } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { type FakeOptions, fakeSignoz } from "../support/fake-signoz.ts";
import { freePort } from "../support/free-port.ts";
import { COMMAND_AGENT, httpAgent, serve } from "../testing/support.ts";
import { agentOn } from "./support.ts";

async function doctor(flags: string[], env = {}) {
  const { code, stdout } = await spanwarden(["doctor", "--json", ...flags], { cwd: project(), env });
  const checks: any[] = JSON.parse(stdout).checks;
  const named = (status: string) => checks.filter((check) => check.status === status).map(({ name }) => name);
  return { code, ok: named("ok"), limited: named("limited"), broken: named("broken"), text: stdout };
}

const RECORDED = ["Agent", "Export", "Propagation", "Tools", "Arguments", "Results", "Tokens"];

test("a well-instrumented agent is found so, with and without SigNoz", async () => {
  const healthy = { code: 0, ok: expect.arrayContaining(RECORDED), broken: [] };
  const input = ["--input", "model lookup_order"];
  expect(await doctor(["--agent-command", COMMAND_AGENT, ...input])).toMatchObject(healthy);
  const signoz = await fakeSignoz();
  expect(await doctor([...(await agentOn(signoz.otlpUrl)), ...input], signoz.env)).toMatchObject(healthy);
});

test.each([
  ["ignores traceparent", { propagate: false }, "model", { code: 1, broken: ["Propagation"] }],
  ["loses its context", {}, "model sleep:5 loose:lookup_order sleep:5", { code: 1, broken: ["Propagation"] }],
  ["does not trace its tools", {}, "propose:lookup_order", { code: 1, broken: ["Tools"] }],
  ["crashes", {}, "crash", { code: 1, broken: ["Agent"] }],
  ["exports elsewhere", { path: "/v1/logs" }, "model", { code: 1, broken: ["Export"] }],
  ["records no tokens", {}, "lookup_order", { code: 0, limited: expect.arrayContaining(["Tokens"]) }],
])("an agent that %s", async (_name, options, input, expected) => {
  const { flags } = await httpAgent(options);
  expect(await doctor([...flags, "--input", input, "--timeout", "4"])).toMatchObject(expected);
});

test("an agent that keeps the SDK's batching is called slow", async () => {
  const { flags } = await httpAgent({ batchMs: undefined });
  expect(await doctor([...flags, "--input", "model lookup_order"])).toMatchObject({
    code: 0,
    limited: ["Export delay"],
  });
});

test("a port that is taken is found with no agent", async () => {
  const { port } = await serve();
  expect(await doctor(["--otlp-port", `${port}`])).toMatchObject({ code: 1, broken: ["Receiver"] });
});

const closed = async () => `http://127.0.0.1:${await freePort()}`;

test.each<[string, FakeOptions, () => object | Promise<object>, string]>([
  ["SigNoz", {}, async () => ({ SIGNOZ_URL: await closed() }), "ECONNREFUSED"],
  ["SigNoz", { fresh: true }, () => ({}), "signoz setup"],
  ["SigNoz", { interfere: () => ({ status: 200, body: { version: "v0.129.1" } }) }, () => ({}), "too old"],
  ["Query API", {}, () => ({ SIGNOZ_API_KEY: "wrong" }), "401"],
  ["Collector", {}, () => ({ OTEL_EXPORTER_OTLP_ENDPOINT: "" }), "No collector is named"],
  ["Collector", {}, async () => ({ OTEL_EXPORTER_OTLP_ENDPOINT: await closed() }), "ECONNREFUSED"],
  ["Ingestion", { delayMs: () => Infinity }, () => ({}), "no query returned one"],
])("the broken hop is %s (%#)", async (hop, options, env, cause) => {
  const signoz = await fakeSignoz(options);
  const found = await doctor(["--wait", "1"], { ...signoz.env, ...(await env()) });
  expect(found).toMatchObject({ code: 1, broken: [hop], text: expect.stringContaining(cause) });
});

test("the probe is sent again until one gets through", async () => {
  const seen: string[] = [];
  const { env } = await fakeSignoz({
    delayMs: ({ spanId }) => ((seen.includes(spanId) || seen.push(spanId)) && seen.length < 3 ? Infinity : 0),
  });
  expect(await doctor(["--no-agent"], env)).toMatchObject({
    code: 0,
    ok: expect.arrayContaining(["Ingestion"]),
  });
});

test("the ingestion key goes to the collector, and the API key does not", async () => {
  const [{ env }, cloud] = [await fakeSignoz(), await fakeEndpoint(() => [401])];
  const found = await doctor([], {
    ...env,
    OTEL_EXPORTER_OTLP_ENDPOINT: cloud.url,
    SIGNOZ_INGESTION_KEY: "ingest-1234",
  });
  expect(found).toMatchObject({
    broken: ["Collector"],
    text: expect.stringContaining("SIGNOZ_INGESTION_KEY"),
  });
  expect(cloud.requests[0]!.headers["signoz-ingestion-key"]).toBe("ingest-1234");
  expect(cloud.requests[0]!.headers).not.toHaveProperty("signoz-api-key");
});

test("a collector's 500 does not end the probing", async () => {
  const { env } = await fakeSignoz();
  const { url } = await fakeEndpoint((index) => [index === 0 ? 500 : 401]);
  const { stdout } = await spanwarden(["doctor", "--no-agent"], {
    cwd: project(),
    env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: url },
  });
  expect(stdout).toContain("it answered 401");
});
