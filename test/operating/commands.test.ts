import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { project, spanwarden, startSpanwarden } from "../support/cli.ts";
import { flightGuard, RULES_PATH, runScene } from "../support/flight.ts";
import { FLIGHT_PLAN, serve, TOKEN_ENV } from "../support/guard.ts";

const HOTEL = { callId: "hotel", tool: "book_hotel", args: { price: 90 } };

async function onFolder() {
  const embedded = await flightGuard();
  const cli = (...args: string[]) => spanwarden([...args, "--data", embedded.data], { cwd: project() });
  return {
    ...embedded,
    cli,
    json: async (...args: string[]) => JSON.parse((await cli(...args, "--reporter", "json")).stdout),
  };
}

describe("spanwarden approve", () => {
  test("shows an embedded guard's pause, and a rejection lets its agent recover", async () => {
    const { warden, cli } = await onFolder();
    let paused!: (id: string) => void;
    const approval = new Promise<string>((resolve) => (paused = resolve));
    const scene = runScene(warden, "drift", {
      onDecision: ({ approvalId }) => (approvalId ? paused(approvalId) : undefined),
    });
    const id = await approval;

    const { stdout } = await cli("approve");
    expect(stdout).toContain(`Approval ${id}: a paused call`);
    expect(stdout).toContain(`
  Goal         Find and book a flight from SFO to LAX under $400
  Planned      select: select_flight, at most $400
  Attempted    select_flight {"flight":"SW900","price":1200}
  Effect       reversible, priced at $1,200
  Spent        $0 of $400
  Rules        plan.max-price (40): The price is $1,200, and step "select" allows at most $400.
`);
    expect((await cli("approve", id, "--reject", "--by", "ops", "--note", "too dear")).code).toBe(0);
    const { run, airline } = await scene;
    expect(airline.purchases).toEqual([{ item: "SW101", price: 189 }]);
    expect(await cli("approve", id)).toMatchObject({
      code: 1,
      stderr: `Approval ${id} has been rejected.\n`,
    });
    expect((await cli("runs", "show", run.id)).stdout).toContain('Answer: reject, by ops: "too dear"');
    expect((await cli("runs", "figures")).stdout).toContain("1 attempt, 1 succeeded (100%)");
  });

  test("shows what a rejection undoes and cannot, a plan's difference, and an unknown outcome", async () => {
    const { guard, cli, json } = await onFolder();
    const steps = ["book_hotel", "search_flights", "select_flight"].map((id) => ({ id, expectedTool: id }));
    await guard.startRun({ id: "r", plan: { maxBudget: 400, steps } });
    await guard.recordEvent("r", { type: "user_message", text: "LAX" });
    const offers = [{ flight: "A", to: "LAX", price: 1 }];
    for (const [tool, result] of [
      ["book_hotel", 1],
      ["search_flights", offers],
      ["select_flight", { hold: 1 }],
    ] as const) {
      await guard.decide("r", { callId: tool, tool, args: { price: 90, flight: "A" } });
      await guard.recordResult("r", tool, { ok: true, result });
    }
    await guard.decide("r", HOTEL);
    await guard.replan("r", { plan: { maxBudget: 900, steps } });
    await guard.startRun({ id: "lost" });
    await guard.decide("lost", HOTEL);
    await guard.recordResult("lost", "hotel", { ok: null, result: "socket hang up" });

    const { stdout } = await cli("approve");
    const shown = [
      "Undoes select_flight, with release_seat.",
      "Cannot undo book_hotel (90).",
      "+ Budget: 900",
      "- Budget: 400",
      "To settle: call hotel",
      "socket hang up",
    ];
    expect(shown.filter((text) => !stdout.includes(text))).toEqual([]);
    expect((await cli("runs", "settle", "lost", "hotel")).code).toBe(2);
    expect(await json("runs", "settle", "lost", "hotel", "--failed")).toMatchObject({ ok: false });
    expect(await json("approve")).toMatchObject({
      approvals: [{ kind: "call" }, { kind: "plan" }],
      unsettled: [],
    });
  });

  test("lets no text of an agent's reach the terminal as a control or a line of its own", async () => {
    const { guard, cli } = await onFolder();
    const text = "x\u001b[2J\u009b1A\r\nForged\u202e";
    await guard.startRun({ id: "r", agent: "a\u202e", plan: { ...FLIGHT_PLAN, goal: text, currency: text } });
    await guard.decide("r", { callId: "c", tool: "t\u202e", args: { [text]: text } });
    await guard.replan("r", { plan: { steps: [{ id: text, expectedTool: text, description: text }] } });
    const commands = [
      ["approve"],
      ["approve", "--reporter", "json"],
      ["runs", "list"],
      ["runs", "show", "r"],
      ["runs", "export", "r"],
    ];
    for (const { stdout } of await Promise.all(commands.map((args) => cli(...args)))) {
      expect(stdout).toContain("Forged");
      expect(stdout.replaceAll("\n", " ")).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(stdout).not.toMatch(/^\s*Forged/m);
    }
  });

  test("watches and operates a remote guard, with the operator's token only", async () => {
    const { url, agent } = await serve({ args: ["--rules", RULES_PATH] });
    const options = { env: TOKEN_ENV, cwd: project() };
    const cli = (...args: string[]) => spanwarden([...args, "--url", url], options);
    const watch = startSpanwarden(["approve", "--watch", "--reporter", "json", "--url", url], options);
    await watch.printed(/Watching/);
    await agent("/v1/runs", { id: "a/b", plan: FLIGHT_PLAN });
    await agent("/v1/runs/a%2Fb/calls", HOTEL);
    const [, id] = await watch.printed(/"id":"(\w+)"/);

    const asAgent = { env: { SPANWARDEN_OPERATOR_TOKEN: TOKEN_ENV.SPANWARDEN_AGENT_TOKEN } };
    expect((await spanwarden(["approve", id!, "--url", url], asAgent)).code).toBe(2);
    expect((await cli("approve", id!)).stdout).toBe("Approved. Run a/b is running.\n");
    expect((await agent("/v1/runs/a%2Fb/calls", HOTEL)).body.decision).toBe("allow");
    expect((await cli("runs", "settle", "a/b", "hotel", "--failed")).code).toBe(0);
    expect((await cli("runs", "rollback", "a/b", "--checkpoint", "0")).stdout).toBe(
      "Rolled back to checkpoint 0.\n",
    );
    expect((await cli("runs", "stop", "a/b")).stdout).toBe("Run a/b is stopped.\n");
    expect((await cli("runs", "list", "--status", "stopped")).stdout).toContain("a/b");
    expect((await cli("runs", "export", "a/b")).stdout).toContain("run_stopped");
    watch.child.kill("SIGINT");
    const { code, stdout } = await watch.exited;
    expect([code, stdout.trim().split("\n").length]).toEqual([0, 1]);
  });

  test("makes no store in a mistyped folder", async () => {
    const cwd = project();
    const { code, stderr } = await spanwarden(["approve", "--data", "dta"], { cwd });
    expect([code, existsSync(path.join(cwd, "dta"))]).toEqual([2, false]);
    expect(stderr).toContain("There is no store in dta.");
  });

  test("works while the rule file is broken", async () => {
    const { data } = await flightGuard();
    const cwd = project({ "rules.yaml": "rules: [{ maxx: 2 }]" });
    writeFileSync(
      path.join(cwd, "spanwarden.yaml"),
      JSON.stringify({ rules: "rules.yaml", guard: { data } }),
    );
    expect(await spanwarden(["approve"], { cwd })).toMatchObject({
      code: 0,
      stdout: "Nothing is waiting.\n",
    });
  });
});

describe("spanwarden runs", () => {
  test("shows a model's longer explanation, as does approve", async () => {
    const { guard, cli } = await onFolder();
    await guard.startRun({ id: "trip", plan: FLIGHT_PLAN });
    await guard.decide("trip", HOTEL);
    await guard.journal.run("trip", (draft) =>
      draft.emit({ type: "explanation_added", callId: "hotel", model: "scripted", text: "Twice\ntoday." }),
    );
    expect((await cli("approve")).stdout).toContain("  Background   scripted says: Twice today.\n");
    await guard.finish("trip");
    expect((await cli("runs", "show", "trip")).stdout).toContain("scripted says: Twice today.\n");
  });

  test("lists and exports past a page, and prunes only what has ended and is settled", async () => {
    const { guard, cli, json } = await onFolder();
    for (let count = 0; count < 205; count++) await guard.finish((await guard.startRun({})).id);
    await guard.startRun({ id: "long" });
    for (let count = 0; count < 399; count++) await guard.recordEvent("long", { type: "model_call" });
    await guard.decide("long", { ...HOTEL, attempt: "held-in-memory" });
    await guard.finish("long");

    const { runs, more } = await json("runs", "list", "--limit", "203");
    expect([new Set(runs.map(({ id }: any) => id)).size, more]).toEqual([203, true]);
    const { stdout } = await cli("runs", "export", "long");
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).position),
    ).toEqual([...Array(402).keys()]);
    expect(stdout).not.toContain("held-in-memory");
    expect((await cli("runs", "prune", "--older-than", "30")).code).toBe(2);
    expect(await json("runs", "prune", "--older-than", "1h")).toEqual({ pruned: 0 });
    expect(await json("runs", "prune", "--older-than", "0s")).toEqual({ pruned: 205 });
    expect(await cli("runs", "show", "nope")).toMatchObject({ code: 2, stderr: 'There is no run "nope".\n' });
  });
});
