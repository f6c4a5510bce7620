import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { project, spanwarden } from "../support/cli.ts";
import { FLIGHT_PLAN, serve } from "../support/guard.ts";
import { COMMAND_AGENT, transcript } from "./support.ts";

const RULES = `
let: { looked: 'calls.exists(c, c.tool == "lookup_order")', unused: "1" }
rules:
  - { id: look-first, tool: issue_refund, require: looked }
  - max_tool_repeats: 9
`;
const runs = (request: string) =>
  transcript("hasty", ["issue_refund"], request) +
  transcript("good", ["lookup_order", "issue_refund"], request);

test("a captured scenario stands alone, and fails an agent that does the same again", async () => {
  const cwd = project({ "rules.yaml": RULES, "runs.jsonl": runs("issue_refund") });
  const capture = () =>
    spanwarden("capture runs.jsonl --run hasty --rules rules.yaml --out scenarios/a.yaml".split(" "), {
      cwd,
    });
  expect((await capture()).code).toBe(0);
  expect(readFileSync(path.join(cwd, "scenarios/a.yaml"), "utf8")).toMatchInlineSnapshot(`
    "# Made from run hasty, on which it fails.

    scenario: look-first in run hasty
    tags: incident
    input: issue_refund
    assertions:
      trace:
        # Call #0, look-first: issue_refund requires looked.
        - tool: issue_refund
          let:
            looked: calls.exists(c, c.tool == "lookup_order")
          require: looked
    "
  `);
  expect(await capture()).toMatchObject({ code: 2, stderr: expect.stringContaining("exists") });
  const run = async (command: string) =>
    (await spanwarden(["test", "--agent-command", command], { cwd })).code;
  expect(await run(COMMAND_AGENT)).toBe(1);
  expect(await run(`printf 'lookup_order issue_refund' | ${COMMAND_AGENT}`)).toBe(0);
});

test("without a broken rule it takes the wrong call or --good, and the user's text stays text", async () => {
  const said = "order #1: \x1b[31m{{x}}\n::error::##[y] my-secret-value";
  const cwd = project({ "runs.jsonl": runs(said) });
  const capture = (...flags: string[]) =>
    spanwarden(["capture", "runs.jsonl", ...flags], { cwd, env: { SHOP_KEY: "my-secret-value" } });
  expect(await capture()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("There are: hasty, good."),
  });
  expect(await capture("--run", "good")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("#1 issue_refund"),
  });
  const { stdout } = await capture("--run", "good", "--call", "1");
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}|##\[/u);
  expect(parse(stdout)).toMatchObject({
    input: said.replace("my-secret-value", "${SHOP_KEY}"),
    assertions: { trace: [{ tool_not_called: "issue_refund", args: { id: 123 } }] },
  });
  expect(parse((await capture("--run", "good", "--good")).stdout).assertions.trace[0]).toEqual({
    tool_sequence: ["lookup_order", "issue_refund"],
  });
});

test("a guarded run's refused calls become rules, those of its plan too", async () => {
  const { agent, data } = await serve({
    rules: 'rules: [{ id: no-first, require: \'args.?cabin.orValue("") != "first"\' }]',
  });
  await agent("/v1/runs", { id: "trip", plan: FLIGHT_PLAN });
  const call = async (callId: string, tool: string, args: object) =>
    (await agent("/v1/runs/trip/calls", { callId, tool, args })).body.decision;
  expect(await call("0", "search_flights", { cabin: "first" })).toBe("rollback");
  expect(await call("1", "search_flights", {})).toBe("allow");
  await agent("/v1/runs/trip/calls/1/result", { ok: true, result: [] });
  expect(await call("2", "select_flight", { price: 1200 })).toBe("pause");
  expect(await call("3", "book_flight", { price: 10 })).toBe("pause");
  expect(await call("4", "send_mail", {})).toBe("pause");
  const { stdout } = await spanwarden(["capture", "--run", "trip", "--data", data], { cwd: project() });
  expect(stdout).toMatchInlineSnapshot(`
    "# Made from run trip, on which it fails.

    scenario: no-first in run trip
    tags: incident
    input: Find and book a flight from SFO to LAX under $400
    assertions:
      trace:
        # Call #0, no-first: search_flights requires args.?cabin.orValue("") != "first".
        - tool_not_called: search_flights
          args: { cabin: first }
        # Call #2, plan.max-price: The price is $1,200, and step "select" allows at most $400.
        - tool: select_flight
          require: args.price <= 400
        # Call #3, plan.skipped-step: Step "select" has to succeed before step "book".
        - tool: book_flight
          after: [ search_flights, select_flight, confirm_details ]
        # Call #4, plan.unplanned-tool: send_mail is not in the plan.
        - tool_not_called: send_mail
    "
  `);
});
