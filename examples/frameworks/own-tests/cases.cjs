// The same tests for each runner and kind of module. The files beside this one only load things.
const path = require("node:path");
const { spansOfCalls } = require("./traced-agent.cjs");

module.exports = ({ test, expect }, { matchers, recordRun, runFromMessages, runFromSpans }) => {
  expect.extend(matchers);

  test("a good run follows rules written inline", async () => {
    const run = runFromSpans(await spansOfCalls("lookup_order", "issue_refund"));
    expect(run).toFollowRules([
      { tool_called: "lookup_order", before: "issue_refund" },
      { max_tool_repeats: 2 },
    ]);
    expect(run).not.toFollowRules({ tool_not_called: "issue_refund" });
  });

  test("a loop fails with the explanation", async () => {
    const run = runFromSpans(await spansOfCalls("lookup_order", "lookup_order", "lookup_order"));
    expect(() => expect(run).toFollowRules({ max_tool_repeats: 2 })).toThrow(
      /✗ max_tool_repeats.*#2 lookup_order/s,
    );
  });

  test("messages are held to a rule file", () => {
    const call = { id: "1", function: { name: "issue_refund", arguments: '{"order_id": "789"}' } };
    const run = runFromMessages([
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: "1", content: "refunded" },
    ]);
    expect(() => expect(run).toFollowRules(path.join(__dirname, "../rules.yaml"))).toThrow(
      "Look order 789 up",
    );
  });

  test("missing evidence fails, under .not too", async () => {
    const run = await recordRun(() => {}, { timeout: 0 });
    expect(() => expect(run).toFollowRules({ max_tool_repeats: 2 })).toThrow("No spans arrived");
    expect(() => expect(run).not.toFollowRules({ max_tool_repeats: 2 })).toThrow("No spans arrived");
  });
};
