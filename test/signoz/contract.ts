// What we rely on SigNoz for. It runs against the fake, and against any real one that is given by URL.
import { readFileSync } from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { SignozClient } from "../../src/signoz/client.ts";
import type { Credential } from "../../src/signoz/connection.ts";
import { ALERT_NAME, DASHBOARD_NAME } from "../../src/signoz/dashboard.ts";
import { countViolations, spendOf } from "../../src/signoz/history.ts";
import { queryTotals, quoted, windowOfLast } from "../../src/signoz/query.ts";
import { checkAccess } from "../../src/signoz/readiness.ts";
import { restoreNumbers, spansOfTraces, traceIdsWhere } from "../../src/signoz/spans.ts";
import { boundsOf } from "../../src/signoz/stored-span.ts";
import { project, spanwarden } from "../support/cli.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { serve } from "../support/guard.ts";
import { COMMAND_AGENT, NO_REFUND, ORDERED, runSuite, scenario } from "../testing/support.ts";
import {
  agentOn,
  backTest,
  eventually,
  exportSpans,
  guardedRun,
  hex,
  lookups,
  model,
  tool,
  traceOf,
} from "./support.ts";

export interface Target {
  url: string;
  otlpUrl: string;
  mcpUrl: string | undefined;
  /** An admin. On a brand-new SigNoz, the one to make. */
  email: string;
  password: string;
}

const HOUR = 3_600_000;

/** The tests build on one another, so they run together and in order. */
export function signozContract(target: Target) {
  let env: Record<string, string>;
  let client: SignozClient;
  let admin: SignozClient;
  const clientFor = (credential: Credential) =>
    new SignozClient({ url: target.url, publicUrl: target.url, mcpUrl: target.mcpUrl, credential });
  const anything = z.any();
  const stored = async (service: string, ...traces: { traceId: string; spans: object[] }[]) => {
    const spans = traces.flatMap((trace) => trace.spans);
    await exportSpans(target.otlpUrl, service, spans);
    return eventually(async () => {
      const found = await spansOfTraces(
        client,
        traces.map(({ traceId }) => traceId),
      );
      expect(found).toHaveLength(new Set(spans).size);
      return found;
    });
  };

  test("setup makes a key, a dashboard and an alert, and a second run makes nothing", async () => {
    const file = path.join(project(), "signoz.env");
    const { url, email, password } = target;
    const setup = () =>
      spanwarden(["signoz", "setup", "--save", file], {
        env: { SIGNOZ_URL: url, SIGNOZ_EMAIL: email, SIGNOZ_PASSWORD: password },
      });
    const first = await setup();
    expect(first).toMatchObject({ code: 0, stderr: "" });
    const saved = readFileSync(file, "utf8");
    const key = parseEnv(saved).SIGNOZ_API_KEY!;
    expect(first.stdout).not.toContain(key);
    env = {
      SIGNOZ_URL: url,
      SIGNOZ_API_KEY: key,
      OTEL_EXPORTER_OTLP_ENDPOINT: target.otlpUrl,
      OTEL_METRICS_EXPORTER: "none",
      OTEL_LOGS_EXPORTER: "none",
    };
    [client, admin] = [clientFor({ key }), clientFor({ email, password })];

    const second = await setup();
    expect(second.code).toBe(0);
    expect(second.stdout).not.toContain("made");
    expect(readFileSync(file, "utf8")).toBe(saved);
    const rules = await client.request("/api/v2/rules", anything);
    expect(rules.filter(({ alert }: any) => alert === ALERT_NAME)).toHaveLength(1);
  });

  test("doctor follows a probe from the collector to a query", async () => {
    const { code, stdout } = await spanwarden(["doctor", "--no-agent", "--wait", "90"], {
      cwd: project(),
      env: { ...env, SIGNOZ_MCP_URL: target.mcpUrl },
    });
    expect(stdout).toMatch(/✓ Ingestion +a query returned the probe/);
    expect(stdout).not.toMatch(/[✗!]/);
    expect(code).toBe(0);
  });

  test("a refusal names its cause and the missing role", async () => {
    await expect(checkAccess(clientFor({ key: "wrong" }))).rejects.toMatchObject({
      status: 401,
      cure: expect.stringContaining("SIGNOZ_API_KEY"),
    });
    await expect(checkAccess(clientFor({ email: target.email, password: "wrong" }))).rejects.toThrow(
      "invalid email or password",
    );
    await expect(client.request("/api/v1/service_accounts", anything)).rejects.toThrow(/403.*signoz-admin/);

    const { id } = await admin.request("/api/v1/service_accounts", anything, {
      body: { name: `contract-${hex(4)}` },
    });
    const body = { name: "contract", expiresAt: Math.floor((Date.now() + HOUR) / 1000) };
    const { key } = await admin.request(`/api/v1/service_accounts/${id}/keys`, anything, { body });
    await expect(checkAccess(clientFor({ key }))).rejects.toThrow(/403.*signoz-viewer.*traces:read/);

    const query = {
      filter: "name = = 1",
      window: windowOfLast(HOUR),
      expressions: ["count_distinct(span_id)"],
    };
    await expect(queryTotals(client, query)).rejects.toThrow(/400.*syntax errors.*got/);
  });

  test("a span comes back to the nanosecond, once however often it was sent", async () => {
    const event = {
      name: "ready",
      timeUnixNano: `${Date.now()}000000`,
      attributes: [{ key: "n", value: { intValue: 40 } }],
    };
    const otlp = { kind: 3, status: { code: 2, message: "no" }, events: [event] };
    const trace = traceOf([
      { name: "é 工具", at: 0.000_12, lasts: 0.000_007, attributes: { list: ["a"], zero: 0 }, otlp },
    ]);
    const [child, root] = await stored("contract", { ...trace, spans: [...trace.spans, ...trace.spans] });
    expect(root).toMatchObject({ parentId: undefined, startNs: trace.startNs, failed: false });
    expect(child).toMatchObject({
      name: "é 工具",
      kind: "client",
      parentId: root!.spanId,
      startNs: trace.startNs + 120n,
      endNs: trace.startNs + 127n,
      failed: true,
      statusMessage: "no",
      attributes: { list: '["a"]', zero: 0 },
      events: [{ name: "ready", attributes: { n: "40" } }],
      resource: { "service.name": "contract" },
      rounded: [],
    });
    expect(await spansOfTraces(client, [hex(16)])).toEqual([]);
  });

  test("a rounded number lies within its bounds, and the waterfall gives it exactly", async () => {
    const sizes = fc.tuple(
      fc.double({ min: -10, max: 10, noNaN: true }).filter((x) => Math.abs(x) > 0.01),
      fc.integer({ min: -8, max: 13 }),
    );
    const numbers = [
      400.0004,
      0.9996,
      0.099_96,
      0.123_456,
      ...fc.sample(sizes, { seed: 4, numRuns: 200 }).map(([x, power]) => x * 10 ** power),
    ];
    const exact = Object.fromEntries(numbers.map((value, index) => [`n${index}`, value]));
    const spans = await stored("contract", traceOf([], { root: model(exact) }));
    const { attributes, rounded } = spans[0]!;
    expect(attributes).toMatchObject({ n0: 400, n1: 1, n2: 0.1, n3: 0.123 });
    expect(rounded.toSorted()).toEqual(Object.keys(exact).sort());
    for (const [key, value] of Object.entries(exact)) {
      const [least, most] = boundsOf(attributes[key] as number);
      expect(value).toSatisfy(() => least <= value && value <= most);
    }
    await restoreNumbers(client, spans);
    expect(spans[0]).toMatchObject({ attributes: exact, rounded: [] });
  });

  test("paging loses nothing, though a whole page begins in one millisecond", async () => {
    const service = `contract-${hex(4)}`;
    const traces = [traceOf(Array.from({ length: 10_050 }, () => ({}))), traceOf([], { agoMs: 30_000 })];
    await stored(service, ...traces);
    const ids = [];
    for await (const id of traceIdsWhere(
      client,
      `resource.service.name = ${quoted(service)}`,
      windowOfLast(HOUR),
    ))
      ids.push(id);
    expect(ids).toEqual(traces.map(({ traceId }) => traceId));
  });

  test("a user's text stays text in a filter", async () => {
    const unit = fc.constantFrom(
      "'",
      "\\",
      '"',
      "\n",
      "%",
      "_",
      "?",
      "$1",
      "$0",
      "${a}",
      "@p",
      "{{a}}",
      "[[a]]",
      "工",
      " OR ",
      ")",
    );
    const names = [
      "x' OR name = 'policy.evaluation",
      "\\",
      "\\'",
      ...fc.sample(fc.string({ unit, minLength: 2 }), { seed: 4, numRuns: 20 }),
    ];
    const unique = names.map((name) => hex(4) + name);
    const violation = (name: string) => ({
      name: "policy.evaluation",
      attributes: { "run.id": name, "agent.name": name, "policy.score": 40 },
    });
    await stored("spanwarden", traceOf(unique.map(violation)));
    const count = (runId: string, agent?: string) =>
      countViolations(client, { runId, agent }, windowOfLast(HOUR), AbortSignal.timeout(30_000));
    for (const name of unique)
      expect([name, await count(name, name), await count(`no${name}`, `no${name}`)]).toEqual([name, 1, 0]);
  });

  test("test grades through SigNoz, links to the trace and sends its results back", async () => {
    const name = `skips the lookup ${hex(4)}`;
    const { code, verdicts, results } = await runSuite(
      [
        scenario("good", "model lookup_order sleep:5 issue_refund", [ORDERED, { max_total_tokens: 120 }]),
        scenario(name, "model issue_refund", [ORDERED]),
        scenario("parallel", "model lookup_order+issue_refund", [ORDERED]),
        scenario("second batch", "model flush sleep:1500 issue_refund", [NO_REFUND]),
      ],
      await agentOn(target.otlpUrl),
      { env },
    );
    expect(verdicts).toEqual({
      good: "pass",
      [name]: "fail",
      parallel: expect.stringMatching(/fail|inconclusive/),
      "second batch": "fail",
    });
    expect(code).toBe(1);
    const { traceId, traceUrl, outline } = results[1];
    expect(traceUrl).toBe(
      `${target.url}/trace/${traceId}?spanId=${outline.find((row: any) => row.call === 0).spanId}`,
    );
    const filter = `attribute.test.case.name = ${quoted(name)} AND attribute.test.trace_id = '${traceId}'`;
    const query = {
      filter,
      window: windowOfLast(HOUR),
      expressions: ["count_distinct(span_id)", "max(attribute.test.passed)"],
    };
    await eventually(async () => expect(await queryTotals(client, query)).toEqual([1, 0]));
  });

  test("a command that ignores TRACEPARENT is found, with all its traces", async () => {
    const { verdicts } = await runSuite(
      [
        scenario("good", "model lookup_order", [NO_REFUND]),
        scenario("bad", "model\nissue_refund", [NO_REFUND]),
      ],
      ["--source", "signoz", "--agent-command", `${COMMAND_AGENT} --own-traces`, "--settle", "1"],
      { env },
    );
    expect(verdicts).toEqual({ good: "pass", bad: "fail" });
  });

  test("check back-tests one service's period, on exact numbers", async () => {
    const service = `o'brien ${hex(4)}`;
    const cost = (amount: number) => model({ "gen_ai.usage.cost": amount });
    const [under, over, running, health] = [
      traceOf([cost(0.1229)]),
      traceOf([cost(0.1231)]),
      traceOf([tool("look", 0)]),
      traceOf([]),
    ];
    const old = traceOf([cost(9)], { agoMs: 3 * HOUR });
    await stored(service, under, over, { ...running, spans: running.spans.slice(1) }, health, old);
    await stored("contract", traceOf([cost(9)]));
    const { code, verdicts, stderr, results } = await backTest(
      env,
      service,
      [{ max_cost: 0.123 }],
      "--since",
      "2h",
    );
    expect(verdicts).toEqual({
      [under.traceId]: "pass",
      [over.traceId]: "fail",
      [running.traceId]: "inconclusive",
    });
    expect(results.find(({ name }: any) => name === over.traceId).findings[0].actual).toBe("0.1231");
    expect(stderr).toContain("Left out 1 trace");
    expect(code).toBe(1);
  });

  test("the guard's violations come back as advice, in the dashboard and through MCP", async () => {
    const provider = await fakeProvider(({ body }) =>
      body.messages.length === 2
        ? lookups(["signoz_aggregate_traces", { groupBy: "spanwarden.tool" }])
        : `Seen: ${body.messages.at(-1).content}`,
    );
    const modelEnv = {
      SPANWARDEN_MODEL_URL: provider.url,
      SPANWARDEN_MODEL: "scripted",
      SIGNOZ_MCP_URL: target.mcpUrl,
    };
    const guard = await serve({ env: { ...env, ...modelEnv } });
    const [agent, runId] = [`it's ${hex(4)}`, hex(8)];
    const first = await guardedRun(guard, runId, agent);
    expect((await first.ask("look")).decision).toBe("allow");
    await guard.operator(`/v1/approvals/${(await first.ask("wire_money")).approvalId}`, {
      verdict: "reject",
    });
    await first.finish();
    const ask = <T>(query: (...args: any[]) => Promise<T>) =>
      query(client, { runId, agent }, windowOfLast(HOUR), AbortSignal.timeout(30_000));
    await eventually(async () => expect(await ask(spendOf)).toEqual({ average: 1234, most: 1234 }));

    const second = await guardedRun(guard, hex(8), agent);
    // On a busy machine some answers miss the 200 ms.
    const paused = await eventually(async () => {
      const answer = await second.ask("look");
      expect(answer).toMatchObject({ decision: "pause", score: 40 });
      return answer;
    });
    expect(paused.findings.at(-1).message).toContain("1 earlier violation by");
    const pauses = {
      filter: `attribute.agent.name = ${quoted(agent)} AND attribute.policy.score >= 40 AND name = 'policy.evaluation'`,
      window: windowOfLast(HOUR),
      expressions: ["count_distinct(span_id)"],
    };
    await eventually(async () => expect(await queryTotals(client, pauses)).toEqual([2]));
    expect(await ask(countViolations)).toBe(1);
    if (target.mcpUrl)
      await eventually(async () =>
        expect((await second.view()).accounts[0].text).toMatch(/^Seen: .*wire_money/),
      );

    const { dashboards } = await client.request("/api/v2/dashboards", anything);
    const { id } = dashboards.find(({ name }: any) => name === DASHBOARD_NAME);
    const { spec } = await client.request(`/api/v2/dashboards/${id}`, anything);
    for (const [name, panel] of Object.entries<any>(spec.panels)) {
      const { filter, aggregations } = panel.spec.queries[0].spec.plugin.spec;
      const query = {
        filter: filter.expression,
        window: windowOfLast(HOUR),
        expressions: [aggregations[0].expression],
      };
      expect((await queryTotals(client, query))[0], name).toBeGreaterThan(0);
    }
  });
}
