import path from "node:path";
import { expect, test } from "vitest";
import type { Span } from "../../src/run/span.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";
import { ROOT, spanwarden } from "../support/cli.ts";
import { site } from "./support.ts";

const EXAMPLE = path.join(ROOT, "examples/mcp");

test.each(["", "1"])(
  "spanwarden test counts each call once, and no refused one (TRACE_PROXY=%s)",
  async (traced) => {
    const { folder, runs } = await site("");
    const agent = `"${process.execPath}" "${path.join(EXAMPLE, "agent.mjs")}"`;
    const { code, stdout } = await spanwarden(
      [
        "test",
        path.join(EXAMPLE, "scenarios"),
        "--agent-command",
        agent,

        "--reporter",
        "json",
      ],
      { cwd: folder, env: { TRACE_PROXY: traced } },
    );
    const { results } = JSON.parse(stdout);
    const byName = Object.fromEntries(results.map((result: any) => [result.name, result]));
    expect(byName).toMatchObject({
      "answers from the notes": { verdict: "pass" },
      "a refused read did not run": { verdict: "pass" },
      "the lookup loop": { verdict: "fail", findings: [{ call: 3 }, { call: 4 }] },
    });
    expect(code).toBe(1);
    const refused = (await runs()).flatMap(({ decisions }) => decisions).filter(({ score }) => score > 0);
    expect(refused).toMatchObject([{ decision: "rollback", argsText: '{"path":"secrets.txt"}' }]);
  },
);

test("only an error that begins with the refusal of that very tool hides a call", () => {
  const refusal = "Spanwarden refused this call of read, and it did not run.\nRule r: no.";
  const ran = (tool: string, result: unknown, status: Partial<Span> = {}) => {
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool,
      "gen_ai.tool.call.result": result,
    };
    const span = {
      traceId: "t",
      spanId: "s",
      name: "tool",
      startNs: 1n,
      endNs: 2n,
      events: [],
      resource: {},
    };
    return runFromSpans("t", [{ ...span, attributes, ...status } as Span]).toolCalls.length === 1;
  };
  const content = [{ type: "text", text: refusal }];
  expect(ran("read", JSON.stringify({ resultType: "complete", content, isError: true }))).toBe(false);
  expect(ran("files_read", refusal, { failed: true })).toBe(false);
  expect(ran("read", undefined, { failed: true, statusMessage: refusal })).toBe(false);
  expect(ran("read", JSON.stringify({ content }))).toBe(true);
  expect(ran("read", `No such file: ${refusal}`, { failed: true })).toBe(true);
  expect(ran("delegate", refusal, { failed: true })).toBe(true);
});

test("a refusal of a wrapper's last attempt does not hide the attempts before it", () => {
  const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay" };
  const shared = {
    traceId: "t",
    kind: "internal" as const,
    failed: true,
    attributes,
    events: [],
    resource: {},
  };
  const statusMessage = "Spanwarden refused this call of pay, and it did not run.";
  const attempt = { ...shared, parentId: "w", name: "tools/call pay" };
  const { toolCalls } = runFromSpans("t", [
    { ...shared, spanId: "w", parentId: undefined, name: "pay", startNs: 1n, endNs: 9n, statusMessage },
    { ...attempt, spanId: "a", startNs: 2n, endNs: 3n, statusMessage: "Timed out" },
    { ...attempt, spanId: "b", startNs: 4n, endNs: 5n, statusMessage },
  ]);
  expect(toolCalls.map(({ spanId }) => spanId)).toEqual(["a"]);
});
