// The faults that can be seeded in a run. Each leaves the rest of the run as it was recorded.
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run, Step, ToolCall } from "../../run/run.ts";
import { usageOf } from "../../run/usage.ts";
import { isRecord, shorten } from "../../run/values.ts";
import { outcomeOf } from "../call-outcome.ts";
import { type ArgumentPath, otherThan, scalarsIn, shapeOf, withValue } from "./arguments.ts";

export const FAULT_KINDS = ["drop", "repeat", "swap", "argument", "fail", "tokens"] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

const INFLATION = 10;

export interface Fault {
  kind: FaultKind;
  description: string;
  /** The call in the original run; for a swap, the earlier of the two. */
  call?: number;
  path?: ArgumentPath;
  apply: () => Run;
}

type CallStep = Extract<Step, { call: number }>;

function isCallStep(step: Step): step is CallStep {
  return step.type === "call_began" || step.type === "call_ended";
}

function renumbered(steps: readonly Step[], from: number, by: number): Step[] {
  return steps.map((step) =>
    isCallStep(step) && step.call >= from ? { ...step, call: step.call + by } : step,
  );
}

function changed(run: Run, index: number, change: Partial<ToolCall>): Run {
  return { ...run, toolCalls: run.toolCalls.with(index, { ...run.toolCalls[index]!, ...change }) };
}

function dropped(run: Run, index: number): Run {
  const others = run.steps.filter((step) => !isCallStep(step) || step.call !== index);
  return {
    ...run,
    steps: renumbered(others, index, -1),
    toolCalls: run.toolCalls.toSpliced(index, 1),
    spans: run.spans?.filter(({ spanId }) => spanId !== run.toolCalls[index]!.spanId),
  };
}

/** The copy follows the call's end. */
function repeated(run: Run, index: number): Run {
  const call = run.toolCalls[index]!;
  const at = run.steps.findIndex((step) => step.type === "call_ended" && step.call === index) + 1;
  const copy = run.steps.slice(0, at).filter(({ type }) => type === "call_began").length;
  const again: Step[] = [
    { type: "call_began", call: copy },
    { type: "call_ended", call: copy },
  ];
  return {
    ...run,
    steps: renumbered(run.steps, copy, 1).toSpliced(at, 0, ...again),
    toolCalls: run.toolCalls.toSpliced(copy, 0, call),
    spans: run.spans?.flatMap((span) => (span.spanId === call.spanId ? [span, span] : span)),
  };
}

/** The two calls change places, and the times stay where they were. */
function swapped(run: Run, index: number): Run {
  const contentOf = (at: number): Partial<ToolCall> => {
    const { tool, args, result, spanId } = run.toolCalls[at]!;
    return { tool, args, result, spanId };
  };
  return changed(changed(run, index, contentOf(index + 1)), index + 1, contentOf(index));
}

function inflated(run: Run): Run {
  const inflate = (amount: number | undefined): number | undefined => amount && amount * INFLATION;
  const steps = run.steps.map((step): Step => {
    if (step.type !== "model_call") return step;
    const { inputTokens, outputTokens, cost } = step.call;
    const usage = {
      inputTokens: inflate(inputTokens),
      outputTokens: inflate(outputTokens),
      cost: inflate(cost),
    };
    return { type: step.type, call: { ...step.call, ...usage } };
  });
  return { ...run, steps };
}

/** Calls that began only after the one before them had ended. */
function followersIn({ steps }: Run): Set<number> {
  const ended = new Set<number>();
  const followers = new Set<number>();
  for (const step of steps) {
    if (step.type === "call_ended") ended.add(step.call);
    if (step.type === "call_began" && ended.has(step.call - 1)) followers.add(step.call);
  }
  return followers;
}

/** Every fault that fits the run. Only calls that succeeded are touched. */
export function faultsIn(run: Run, rules: RuleSet): Fault[] {
  const faults: Fault[] = [];
  const followers = followersIn(run);
  const ok = run.toolCalls.map((call) => outcomeOf(rules, call).ok);
  for (const [call, { tool, args }] of run.toolCalls.entries()) {
    if (!ok[call]) continue;
    const add = (kind: FaultKind, what: string, apply: () => Run, path?: ArgumentPath): void =>
      void faults.push({ kind, description: `#${call} ${tool} ${what}`, call, apply, ...(path && { path }) });
    add("drop", "is left out", () => dropped(run, call));
    add("repeat", "runs again", () => repeated(run, call));
    add("fail", "fails, and the agent carries on", () =>
      changed(run, call, { ok: false, result: "Error: the tool failed" }),
    );
    const next = ok[call + 1] && followers.has(call + 1) ? run.toolCalls[call + 1]!.tool : tool;
    // The order of two reads changes nothing.
    if (next !== tool && [tool, next].some((each) => rules.effectOf(each) !== "read"))
      add("swap", `comes after #${call + 1} ${next}`, () => swapped(run, call));
    for (const [path, value] of isRecord(args) ? scalarsIn(args) : []) {
      const other = otherThan(value);
      const [from, to] = [value, other].map((each) => shorten(JSON.stringify(each), 40));
      const apply = (): Run => changed(run, call, { args: withValue(args, path, other) });
      add("argument", `gets ${shapeOf(path)} ${to} instead of ${from}`, apply, path);
    }
  }
  const { inputTokens, outputTokens } = usageOf(run);
  if (inputTokens.total && outputTokens.total !== null)
    faults.push({ kind: "tokens", description: `tokens grow ${INFLATION}-fold`, apply: () => inflated(run) });
  return faults;
}
