import { describe, expect, test, vi } from "vitest";
import { fakeCollector } from "../support/fake-collector.ts";
import { flightGuard } from "../support/flight.ts";
import { FLIGHT_PLAN, serve } from "../support/guard.ts";

const values = (spans: any[], key: string) => spans.map(({ attributes }) => attributes[key]);
const ERROR = 2;

describe("the guard's telemetry", () => {
  test("tells a rejected drift as one trace", async () => {
    const collector = await fakeCollector();
    const { guard, play } = await flightGuard({ ...collector.env, OTEL_SERVICE_NAME: "the-agent" });
    const { run } = await play("drift");
    await guard.close();

    const [root, ...others] = collector.spans("run.execute");
    expect(others).toEqual([]);
    expect(root).toMatchObject({ traceId: run.traceId, resource: { "service.name": "spanwarden" } });
    expect(root.events.map(({ name, attributes }: any) => [name, attributes])).toEqual([
      ["plan.ready", { steps: 4, "plan.budget_cents": 40_000 }],
      ["run.recovery_started", { "policy.score": 40, severity: "medium", step: "select" }],
      [
        "run.resumed",
        {
          "checkpoint.id": run.rollbacks[0]!.checkpoint,
          completedSteps: 1,
          durationMs: 0,
          "recovery.action": "rejected_rollback",
        },
      ],
      ["checkpoint.pre_irreversible", expect.objectContaining({ step: "book" })],
      ["run.completed", { "policy.lastScore": 0, "recovery.count": 1, checkpoints: 5, steps: 4 }],
    ]);
    for (const child of collector.spans().filter(({ name }) => name !== "run.execute")) {
      expect(child).toMatchObject({
        traceId: run.traceId,
        parentSpanId: root.spanId,
        attributes: { "run.id": run.id, "agent.name": "flight-agent" },
      });
      expect(Object.keys(child.attributes).join()).not.toMatch(/gen_ai|spanwarden\.decision/);
    }
    const evaluations = collector.spans("policy.evaluation");
    expect(values(evaluations, "policy.score")).toEqual([0, 40, 0, 0, 0]);
    expect(values(evaluations, "run.spent_cents")).toEqual([0, 0, 0, 0, 18_900]);
    expect(evaluations[1].attributes).toMatchObject({
      "policy.decision": "pause",
      "policy.rules": ["plan.max-price"],
      "spanwarden.tool": "select_flight",
    });
    const counts = ["executor.step", "checkpoint.created", "checkpoint.restored"].map(
      (name) => collector.spans(name).length,
    );
    expect(counts).toEqual([4, 5, 1]);
    expect(collector.logs()).toMatchObject([
      {
        severityText: "WARN",
        spanId: evaluations[1].spanId,
        body: { stringValue: "select_flight scored 40 on plan.max-price." },
      },
    ]);
    const totals = collector
      .metrics()
      .filter(({ sum }) => sum)
      .map(({ name, sum }) => [
        name,
        sum.dataPoints.reduce((all: number, { asDouble }: any) => all + asDouble, 0),
      ]);
    expect(Object.fromEntries(totals)).toEqual({
      "spanwarden.decisions": 5,
      "spanwarden.violations": 1,
      "spanwarden.recoveries": 1,
      "spanwarden.runs": 1,
    });
  });

  test("counts an approved call's violation once", async () => {
    const collector = await fakeCollector();
    const { guard, play } = await flightGuard(collector.env);
    await play("drift", "approve", "approve");
    await guard.close();
    const evaluations = collector.spans("policy.evaluation");
    expect(values(evaluations, "policy.score")).toEqual([0, 40, 0, 0, 40, 0]);
    expect(evaluations[2].attributes).toMatchObject({
      "policy.violation": false,
      "policy.waived": ["plan.max-price"],
    });
    expect(collector.logs()).toHaveLength(2);
  });

  test.each([false, true])("sends content only by opt-in (%s)", async (shareContent) => {
    const collector = await fakeCollector();
    const { guard, play } = await flightGuard(collector.env, { shareContent });
    await play("drift");
    await play("wrong-card");
    await guard.close();
    const sent = collector.requests.map(({ body }) => body.toString()).join();
    const secrets = ["SW900", "$1,200", "amex-0005", "REF-1", "private note", "from SFO"];
    expect(secrets.filter((secret) => sent.includes(secret))).toEqual(shareContent ? secrets : []);
  });

  test("ends a stopped run's trace once, with an error", async () => {
    const collector = await fakeCollector();
    const { guard, play } = await flightGuard(collector.env);
    await play("wrong-card");
    await guard.close();
    expect(collector.spans("run.execute")).toMatchObject([
      {
        status: { code: ERROR },
        events: [{}, { name: "run.stopped", attributes: { "policy.lastScore": 90 } }],
      },
    ]);
  });

  test("gives a failed call, and an unknown one that is settled later, one failed step each", async () => {
    const collector = await fakeCollector();
    const { guard, warden } = await flightGuard(collector.env);
    const run = await warden.startRun();
    for (const tool of ["search_flights", "book_hotel"]) {
      const call = run.call(tool, {}, () => Promise.reject(new Error("timeout")), { callId: tool });
      await expect(call).rejects.toThrow("timeout");
    }
    await guard.operator.settle(run.id, "book_hotel", { ok: true });
    await guard.close();
    expect(collector.spans("executor.step")).toMatchObject([
      {
        status: { code: ERROR },
        attributes: { "call.outcome": "failed", "spanwarden.tool": "search_flights" },
      },
      { status: { code: ERROR }, attributes: { "call.outcome": "unknown" } },
    ]);
    expect(values(collector.spans("outcome.settled"), "call.outcome")).toEqual(["succeeded"]);
  });

  test("joins the caller's trace, arrives mid-run, and keeps the root's events over a kill", async () => {
    const collector = await fakeCollector();
    const [traceId, parentSpanId] = ["a1".repeat(16), "b2".repeat(8)];
    const first = await serve({ env: collector.env });
    await first.agent("/v1/runs", {
      id: "r",
      plan: FLIGHT_PLAN,
      traceparent: `00-${traceId}-${parentSpanId}-01`,
    });
    const { body } = await first.agent("/v1/runs/r/calls", {
      callId: "c",
      tool: "book_hotel",
      args: { price: 1 },
    });
    await first.operator(`/v1/approvals/${body.approvalId}`, { verdict: "reject" });
    await vi.waitFor(() => expect(collector.spans("policy.evaluation")).toHaveLength(1), 10_000);
    first.process.child.kill("SIGKILL");

    const second = await serve({ env: collector.env, folder: first.folder });
    // More than one page of the journal.
    for (let count = 0; count < 120; count++) await second.agent("/v1/runs/r/events", { type: "model_call" });
    await second.agent("/v1/runs/r/finish", {});
    second.process.child.kill("SIGTERM");
    await second.process.exited;
    const [root] = collector.spans("run.execute");
    expect(root).toMatchObject({
      traceId,
      parentSpanId,
      spanId: collector.spans("policy.evaluation")[0].parentSpanId,
    });
    expect(root.events.map(({ name }: any) => name)).toEqual([
      "plan.ready",
      "run.recovery_started",
      "run.resumed",
      "run.completed",
    ]);
  });
});
