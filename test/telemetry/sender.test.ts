import { gunzipSync } from "node:zlib";
import { metrics, trace } from "@opentelemetry/api";
import { describe, expect, test, vi } from "vitest";
import { openTelemetry } from "../../src/telemetry/telemetry.ts";
import { project, ROOT, startNode } from "../support/cli.ts";
import { fakeEndpoint } from "../support/fake-collector.ts";
import { guardEnvironment, warnings } from "../support/flight.ts";

async function sendOneOfEach(env: Record<string, string>) {
  guardEnvironment(env);
  const telemetry = (await openTelemetry("1.0.0"))!;
  telemetry.span({ name: "a span", traceId: "ab".repeat(16), start: 1, end: 2, attributes: {} });
  telemetry.log({ name: "event", at: 1, severity: "INFO", body: "a record", attributes: {} });
  telemetry.count({ name: "things", unit: "1", description: "" }, {});
  return telemetry;
}

/** Guards one call in a process of its own, which prints whether it loaded the SDK and must end by itself. */
function guardOneCall(env: Record<string, string>) {
  const script = `
    import { createRequire } from "node:module";
    import { createWarden } from "spanwarden";
    const warden = await createWarden({ data: ${JSON.stringify(project())} });
    const run = await warden.startRun();
    await run.call("tool", {}, () => 1);
    await run.finish();
    await warden.close();
    const files = Object.keys(createRequire(process.cwd() + "/").cache);
    process.stdout.write(files.some((file) => /@opentelemetry.(?!api)/.test(file)) ? "loaded" : "not loaded");`;
  return startNode(["--input-type=module", "-e", script], { cwd: ROOT, env }).exited;
}

describe("the OTLP sender", () => {
  test("sends protobuf for each signal, with the headers, and registers no global", async () => {
    const { url, requests } = await fakeEndpoint();
    const telemetry = await sendOneOfEach({
      OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/base/`,
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${url}/own`,
      OTEL_EXPORTER_OTLP_HEADERS: "Team=a%20b,x=1",
      OTEL_EXPORTER_OTLP_LOGS_HEADERS: "x=2",
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
      SIGNOZ_INGESTION_KEY: "key\n",
    });
    expect(trace.getTracer("t").startSpan("s").isRecording()).toBe(false);
    expect(metrics.getMeterProvider().constructor.name).toBe("NoopMeterProvider");
    await telemetry.close(20_000);
    const shared = { team: "a b", "signoz-ingestion-key": "key", "content-type": "application/x-protobuf" };
    const got = requests.map(({ path, headers, body }) => [
      path,
      { headers, body: gunzipSync(body).toString() },
    ]);
    expect(Object.fromEntries(got)).toMatchObject({
      "/base/v1/traces": { headers: { ...shared, x: "1" }, body: expect.stringContaining("a span") },
      "/base/v1/metrics": { headers: shared, body: expect.stringContaining("things") },
      "/own": { headers: { ...shared, x: "2" }, body: expect.stringContaining("a record") },
    });
  });

  test("sends only the signals that are on, and tries again after a 503", async () => {
    const { url, requests } = await fakeEndpoint((index) => [index === 0 ? 503 : 200]);
    const telemetry = await sendOneOfEach({
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_METRICS_EXPORTER: "none",
      OTEL_LOGS_EXPORTER: "none",
    });
    await vi.waitFor(() => expect(requests).toHaveLength(2), 10_000);
    await telemetry.close();
    expect(requests.map(({ path }) => path)).toEqual(["/v1/traces", "/v1/traces"]);
  });

  test.each([
    [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "secret" }, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be"],
    [{ OTEL_EXPORTER_OTLP_PROTOCOL: "thrift" }, "OTEL_EXPORTER_OTLP_PROTOCOL must be"],
    [{ SIGNOZ_INGESTION_KEY: "secret\nmore" }, "no header may hold"],
  ])("warns of %j, quotes no secret and sends nothing", async (env, message) => {
    const { url, requests } = await fakeEndpoint();
    const seen = warnings();
    await (await sendOneOfEach({ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url, ...env })).close();
    expect(seen).toEqual([expect.stringContaining(message)]);
    expect(seen.join()).not.toContain("secret");
    expect(requests).toEqual([]);
  });

  test("is not loaded without an endpoint, or when the SDK is disabled", async () => {
    const { url } = await fakeEndpoint();
    expect((await guardOneCall({})).stdout).toBe("not loaded");
    expect((await guardOneCall({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_SDK_DISABLED: "TRUE" })).stdout).toBe(
      "not loaded",
    );
  });

  test("lets a process end although its collector never answers", async () => {
    const { url } = await fakeEndpoint(() => undefined);
    const { code, stdout, stderr } = await guardOneCall({
      OTEL_EXPORTER_OTLP_ENDPOINT: `${url}/secret`,
      OTEL_EXPORTER_OTLP_TIMEOUT: "600000",
    });
    expect([code, stdout]).toEqual([0, "loaded"]);
    expect(stderr).toContain(`could not send traces to ${url}: it did not answer in time.`);
  });
});
