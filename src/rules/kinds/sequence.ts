import { z } from "zod";
import { nameSchema } from "../../input/schemas.ts";
import { shorten } from "../../run/values.ts";
import type { History } from "../history.ts";
import type { PastCall } from "../past-call.ts";
import { type Breach, type Check, defineKind, mentionsOfTools } from "../rule.ts";
import { CallPattern } from "./matching.ts";

const MODES = { exact: "exactly", in_order: "in this order", any_order: "in any order" } as const;
type Mode = keyof typeof MODES;

/** The first expected tool that no successful call can be found for. */
function firstMissing(expected: readonly string[], mode: Mode, history: History): string | undefined {
  const used = new Set<PastCall>();
  let mayBeginAt = 0;
  for (const tool of expected) {
    const fitting = history
      .callsTo(tool)
      .filter((call) => call.succeeded && !used.has(call) && call.index >= mayBeginAt);
    if (fitting.length === 0) return tool;
    // The call that ends first leaves the most room for the rest.
    const chosen = fitting.reduce((best, call) => (call.endedBefore < best.endedBefore ? call : best));
    used.add(chosen);
    if (mode !== "any_order") mayBeginAt = chosen.endedBefore;
  }
  return undefined;
}

function standingCalls(history: History): PastCall[] {
  return history.calls.filter((call) => !call.undone);
}

function sequenceCheck(expected: readonly string[], mode: Mode): Check {
  const breach = (message: string, actual: readonly { tool: string }[]): Breach => ({
    message,
    expected: `${MODES[mode]}: ${expected.join(", ") || "no call"}`,
    actual: shorten(actual.map(({ tool }) => tool).join(", "), 300) || "no call",
  });
  const followsExactly = (calls: readonly PastCall[]): boolean =>
    calls.every(({ tool }, at) => tool === expected[at]);

  const atCall: Check["atCall"] = ({ history, call }) => {
    const left = history.memo(atCall, () => ({ atRollback: -1 }));
    if (left.atRollback === history.rollbacks) return undefined;
    const before = standingCalls(history);
    // Only the first call that leaves the sequence is reported.
    if (!followsExactly(before)) left.atRollback = history.rollbacks;
    if (left.atRollback === history.rollbacks || call.tool === expected[before.length]) return undefined;
    if (expected.includes(call.tool)) history.requireAllCalls();
    const due = expected[before.length];
    return breach(
      `${call.tool} was called ${due ? `where ${due} was due` : "after the sequence had ended"}.`,
      [...before, call],
    );
  };

  return {
    mentions: mentionsOfTools(expected),
    atCall: mode === "exact" ? atCall : undefined,
    *atEnd({ history }) {
      const calls = standingCalls(history);
      if (mode === "exact") history.requireAllCalls();
      if (mode === "exact" && !followsExactly(calls)) return;
      const missing = firstMissing(expected, mode, history);
      if (missing === undefined) return;
      for (const tool of new Set(expected))
        new CallPattern(tool).requireOutcomes(history, { runIsOver: true });
      const order = mode === "any_order" ? "" : " that began after the one before it had ended";
      yield breach(`The sequence lacks a successful ${missing}${order}.`, calls);
    },
  };
}

export const toolSequence = defineKind(
  {
    tool_sequence: z.array(nameSchema).describe("Tools that must be called successfully."),
    mode: z
      .enum(["exact", "in_order", "any_order"])
      .optional()
      .describe(
        "exact: these calls and no others. in_order (the default) and any_order allow others between.",
      ),
  },
  ({ tool_sequence: expected, mode = "in_order" }, field) => {
    if (expected.length === 0 && mode !== "exact")
      field.report(`An empty sequence checks nothing without "mode: exact".`);
    return sequenceCheck(expected, mode);
  },
);
