import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { project } from "../support/cli.ts";
import { fakeProvider, type Reply } from "../support/fake-provider.ts";
import { FLIGHT_PLAN, serve } from "../support/guard.ts";

const RULES = `
tools:
  select_flight: { effect: reversible }
  book_flight: { effect: irreversible }
rules:
  - { id: no-red-eye, tool: select_flight, require: 'args.flight != "RED-EYE"' }`;
const TOOLS = [...FLIGHT_PLAN.steps.map((step) => step.expectedTool), "book_hotel"];
const STEPS = FLIGHT_PLAN.steps.map(({ id, expectedTool: tool }) => ({ id, tool }));

/** What the fake model says: the flight plan, with these changes. */
function saying(changes: object = {}, steps: object[] = STEPS) {
  const unsaid = { description: "Revised", maxPrice: null, irreversible: false, targets: null };
  return JSON.stringify({
    maxBudget: null,
    currency: null,
    steps: steps.map((step) => ({ ...unsaid, ...step })),
    ...changes,
  });
}

async function planning(answer: (index: number) => Reply | Promise<Reply>, settings = "{}") {
  const model = await fakeProvider((_, index) => answer(index));
  const folder = project({ "settings.yaml": `guard: ${settings}` });
  const env = { SPANWARDEN_MODEL_URL: model.url, SPANWARDEN_MODEL: "fake" };
  const guard = await serve({ rules: RULES, env, args: ["--config", path.join(folder, "settings.yaml")] });
  let calls = 0;
  const call = async (tool: string, args = {}, id = "r") => {
    const callId = `c${++calls}`;
    const { body } = await guard.agent(`/v1/runs/${id}/calls`, { callId, tool, args });
    if (body.decision === "allow")
      await guard.agent(`/v1/runs/${id}/calls/${callId}/result`, { ok: true, result: "RESULT-TEXT" });
    return body;
  };
  return {
    ...guard,
    call,
    asked: (count: number) => vi.waitFor(() => expect(model.requests).toHaveLength(count), 60_000),
    prompts: () => model.requests.map(({ body }) => JSON.stringify(body)),
    view: async (id = "r") => (await guard.agent(`/v1/runs/${id}`)).body,
    start: async (plan: object = FLIGHT_PLAN, id = "r") => {
      await guard.agent("/v1/runs", { id, plan, tools: TOOLS });
      await call("search_flights", {}, id);
    },
  };
}

function held() {
  let release!: (reply: Reply) => void;
  return { reply: new Promise<Reply>((resolve) => (release = resolve)), release };
}

describe("drafting, with a fake model", () => {
  test("holds every call until a person approves, and takes effects from the rule file", async () => {
    const steps = STEPS.map((step) => ({ ...step, id: "step", irreversible: step.id === "select" }));
    const { agent, operator, call, view } = await planning(() => saying({ maxBudget: 400 }, steps));
    const { body } = await agent("/v1/runs", { id: "r", goal: "Fly", tools: TOOLS });
    expect(await call("search_flights")).toMatchObject({ decision: "pause", approvalId: body.approvalId });
    expect((await view()).plan).toBeNull();
    await operator(`/v1/approvals/${body.approvalId}`, { verdict: "approve" });
    expect((await call("search_flights")).decision).toBe("allow");
    expect((await view()).plan.steps.map(({ id, constraints }: any) => [id, constraints])).toEqual([
      ["step", {}],
      ["step-2", {}],
      ["step-3", {}],
      ["step-4", { irreversible: true }],
    ]);

    const rejected = await agent("/v1/runs", { id: "no", goal: "Fly", tools: TOOLS });
    await operator(`/v1/approvals/${rejected.body.approvalId}`, { verdict: "reject" });
    expect((await call("search_flights", {}, "no")).decision).toBe("stop");
  });

  test("starts no run on an answer that is no plan", async () => {
    let answer = "";
    const { agent, operator } = await planning(() => answer);
    for (answer of [
      "Sure!",
      saying({}, []),
      saying({}, [{ id: "x", tool: "wire_money" }]),
      saying({ maxBudget: -1 }),
    ]) {
      expect(await agent("/v1/runs", { goal: "Fly", tools: TOOLS })).toMatchObject({
        status: 502,
        body: { error: "model_failed" },
      });
    }
    expect((await operator("/v1/runs")).body.runs).toEqual([]);
  });
});

describe("re-planning, with a fake model", () => {
  test("a rollback does not wait for the model, whose narrower plan is adopted later", async () => {
    const { reply, release } = held();
    const { start, call, asked, view } = await planning(() => reply);
    await start();
    expect(await call("select_flight", { flight: "RED-EYE" })).toMatchObject({
      decision: "rollback",
      plan: FLIGHT_PLAN,
    });
    await asked(1);
    release(saying({ maxBudget: 300 }));
    await vi.waitFor(async () => expect(await view()).toMatchObject({ budget: 300, approvals: [] }), 60_000);
  });

  test("whatever widens waits for a person, and the old plan holds meanwhile", async () => {
    let answer = "";
    const { start, agent, operator, call, view } = await planning(() => answer);
    const changed = (id: string, change: object) =>
      saying(
        {},
        STEPS.map((step) => (step.id === id ? { ...step, ...change } : step)),
      );
    await start();
    let approvalId = "";
    for (const [said, widens] of [
      [saying({ maxBudget: 2000 }), "The budget rises from 400 to 2000."],
      [
        saying({}, [...STEPS, { id: "hotel", tool: "book_hotel" }]),
        'Step "hotel" is new, and calls book_hotel.',
      ],
      [changed("book", { targets: ["flights", "hotels"] }), 'Step "book": the targets gain: hotels.'],
      [changed("select", { maxPrice: 1500 }), 'Step "select": the price limit rises from 400 to 1500.'],
    ]) {
      answer = said!;
      const { body } = await agent("/v1/runs/r/plan", {});
      expect(body).toMatchObject({ outcome: "pending", widens: [widens] });
      expect((await view()).plan).toEqual(FLIGHT_PLAN);
      approvalId = body.approvalId;
    }
    expect((await call("select_flight", { flight: "A", price: 1200 })).decision).toBe("pause");
    expect((await agent(`/v1/approvals/${approvalId}`, { verdict: "approve" })).status).toBe(403);
    await operator(`/v1/approvals/${approvalId}`, { verdict: "approve" });
    expect((await call("select_flight", { flight: "B", price: 1200 })).decision).toBe("allow");
  });

  test.each([false, true])("arguments and notes reach the model only by opt-in (%s)", async (shared) => {
    const { start, call, operator, asked, prompts } = await planning(
      () => saying(),
      `{ share_content: ${shared} }`,
    );
    await start();
    const { approvalId } = await call("select_flight", { flight: "ARG-TEXT", price: 1234 });
    await operator(`/v1/approvals/${approvalId}`, { verdict: "reject", note: "NOTE-TEXT" });
    await asked(1);
    const sent = ["plan.max-price", "ARG-TEXT", "1,234", "NOTE-TEXT", "RESULT-TEXT"].filter((text) =>
      prompts()[0]!.includes(text),
    );
    expect(sent).toEqual(shared ? ["plan.max-price", "ARG-TEXT", "1,234", "NOTE-TEXT"] : ["plan.max-price"]);
  });

  test("a careless answer changes no currency, effect, target or order, and cannot drop a step that is left", async () => {
    let answer = saying(
      { currency: "EUR" },
      STEPS.map((step) => ({
        ...step,
        irreversible: step.id !== "book",
        targets: step.id === "book" ? null : ["1"],
      })),
    );
    const { start, agent, view } = await planning(() => answer);
    const steps = FLIGHT_PLAN.steps.map((step) => ({ ...step, order: Math.max(1, step.order) }));
    await start({ steps });
    const revised = { steps: steps.map((step) => ({ ...step, description: "Revised" })) };
    expect((await agent("/v1/runs/r/plan", {})).body).toEqual({ outcome: "adopted", plan: revised });
    answer = saying({}, STEPS.slice(0, 3));
    expect((await agent("/v1/runs/r/plan", {})).body.message).toContain('left out the step "book"');
    expect((await view()).plan).toEqual(revised);
  });

  test("a late answer does not replace the agent's own proposal", async () => {
    const { reply, release } = held();
    const { start, agent, asked, view } = await planning(() => reply);
    await start();
    const late = agent("/v1/runs/r/plan", {});
    await asked(1);
    const own = await agent("/v1/runs/r/plan", { plan: { ...FLIGHT_PLAN, maxBudget: 500 } });
    release(saying({ maxBudget: 300 }));
    expect((await late).body.outcome).toBe("kept");
    expect((await view()).approvals).toMatchObject([{ id: own.body.approvalId }]);
  });

  test("a second rollback is asked about afresh", async () => {
    const { reply, release } = held();
    const { start, call, operator, asked, prompts, view } = await planning((index) =>
      index === 0 ? reply : saying({ maxBudget: 350 }),
    );
    await start();
    await call("select_flight", { flight: "RED-EYE" });
    await asked(1);
    await operator(`/v1/approvals/${(await call("book_hotel", { price: 1 })).approvalId}`, {
      verdict: "reject",
    });
    release(saying({ maxBudget: 300 }));
    await vi.waitFor(async () => expect((await view()).budget).toBe(350), 60_000);
    expect(prompts()[1]).toContain("plan.unplanned-tool");
  });
});
