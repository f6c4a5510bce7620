import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { fakeProvider, type Reply, type Request } from "../support/fake-provider.ts";
import { type FakeOptions, fakeSignoz } from "../support/fake-signoz.ts";
import { serve } from "../support/guard.ts";
import { eventually, exportSpans, guardedRun, lookups, tool, traceOf } from "./support.ts";

const never = new Promise<undefined>(() => {});
const counted = (count: number) => ({
  status: 200,
  body: { status: "success", data: { data: { results: [{ data: [[count]] }] } } },
});

test.each<[string, FakeOptions["interfere"]]>([
  ["silent", () => never],
  ["broken", () => ({ status: 500 })],
  ["refusing", () => ({ status: 403 })],
  ["talking nonsense", () => ({ status: 200, body: {} })],
])("a SigNoz that is %s is left out, and is asked only about low scores", async (_name, interfere) => {
  const { env, requests } = await fakeSignoz({ interfere });
  const run = await guardedRun(await serve({ env }), "r1", "shopper");
  expect(requests).toEqual([]);
  expect(await run.ask("look")).toMatchObject({ decision: "allow", score: 10, signoz: "unavailable" });
});

test("queries do not pile up on a SigNoz that is behind, and each call in turn still asks", async () => {
  const { env, requests } = await fakeSignoz({ interfere: () => never });
  const run = await guardedRun(await serve({ env }), "r1", "shopper");
  for (let calls = 0; calls < 8; calls++) expect((await run.ask("look")).signoz).toBe("unavailable");
  const counts = () => requests.filter(({ body }) => JSON.stringify(body).includes("count_distinct")).length;
  await eventually(() => expect(counts()).toBeGreaterThan(5));
  await Promise.all(Array.from({ length: 20 }, () => run.ask("look")));
  expect(counts()).toBeLessThan(28);
});

test("the count does not wait for the spend", async () => {
  const { env } = await fakeSignoz({
    interfere: ({ body }) => (JSON.stringify(body).includes("spent") ? never : counted(2)),
  });
  const run = await guardedRun(await serve({ env }), "r1", "shopper");
  await eventually(async () => expect((await run.ask("look")).explanation).toContain("2 earlier violations"));
});

async function explaining(script: (request: Request) => Reply, settings = "") {
  const signoz = await fakeSignoz();
  const provider = await fakeProvider(script);
  const env = {
    ...signoz.env,
    SIGNOZ_MCP_URL: signoz.url,
    SPANWARDEN_MODEL_URL: provider.url,
    SPANWARDEN_MODEL: "scripted",
  };
  await exportSpans(signoz.otlpUrl, "shop", traceOf([tool("pay", 0, 2, { card: "SECRET-CARD" })]).spans);
  const guard = await serve({ env, folder: project({ "spanwarden.yaml": settings }) });
  const run = await guardedRun(guard, "r1", "shopper");
  await eventually(() => expect(signoz.spans.length).toBeGreaterThan(2));
  const answer = await run.ask("wire_money", { to: "SECRET-ARGUMENT" });
  const calls = () =>
    signoz.requests.filter(({ body }) => body?.method === "tools/call").map(({ body }) => body.params);
  return {
    guard,
    run,
    answer,
    calls,
    sent: () => JSON.stringify(provider.requests.map(({ body }) => body)),
    provider,
  };
}

const prying = ({ body }: Request) =>
  body.messages.length > 2
    ? "It has not done this before."
    : lookups(
        ["signoz_delete_dashboard", {}],
        ["signoz_search_traces", { filter: "resource.service.name = 'shop'", service: "shop" }],
        ["signoz_aggregate_traces", { filter: "resource.service.name = 'shop'", groupBy: "card" }],
      );

test("by default the model gets no content, and only the guard's own telemetry", async () => {
  const { run, calls, sent } = await explaining(prying);
  await eventually(async () =>
    expect((await run.view()).accounts).toMatchObject([
      { text: "It has not done this before.", model: "scripted" },
    ]),
  );
  expect(sent()).not.toContain("SECRET");
  const filter = expect.stringMatching(/^resource.service.name = 'spanwarden' AND/);
  expect(calls().map((call) => [call.name, call.arguments])).toEqual([
    ["signoz_search_traces", { filter, limit: 10, timeRange: "24h" }],
  ]);
});

test("with share_content it gets both, and still no tool that writes", async () => {
  const { run, calls, sent } = await explaining(prying, "guard: { share_content: true }");
  await eventually(async () => expect((await run.view()).accounts).toHaveLength(1));
  for (const content of ["ARGUMENT", "RESULT", "CARD"]) expect(sent()).toContain(`SECRET-${content}`);
  expect(
    calls()
      .map(({ name }): string => name)
      .sort(),
  ).toEqual(["signoz_aggregate_traces", "signoz_search_traces"]);
});

test("a model that never stops looking is stopped, and the built-in explanation stands", async () => {
  const lookup: [string, object] = ["signoz_search_logs", {}];
  const { guard, run, answer, calls, provider } = await explaining(() => lookups(lookup, lookup, lookup));
  await guard.process.printed(/could not add an explanation.*\n/);
  expect(guard.process.output.stderr).toContain("limit of lookups");
  expect([provider.requests.length, calls().length]).toEqual([4, 8]);
  expect(answer.explanation).toContain("wire_money");
  expect((await run.view()).accounts).toEqual([]);
});
