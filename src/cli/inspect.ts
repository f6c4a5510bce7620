import {
  lastReplyOf,
  millisecondsBetween,
  modelCallsOf,
  type Run,
  type Step,
  type Timed,
} from "../run/run.ts";
import { type Tally, usageOf } from "../run/usage.ts";
import { nestsDeeperThan, parseResult, resultText, shorten } from "../run/values.ts";
import { formatDuration, plural, printable } from "../testing/reporters/text.ts";
import { MAX_NESTING } from "../traces/limits.ts";
import { readRuns } from "../traces/read-runs.ts";

/** Output is held up to this length, so that bad input rarely leaves half a report behind. */
const HELD_LENGTH = 4_000_000;
const SHOWN_LENGTH = 100;

export async function inspect(files: string[], reporter: "terminal" | "json"): Promise<void> {
  const json = reporter === "json";
  let held = json ? '{"runs":[\n' : "";
  let separator = "";
  for await (const run of readRuns(files)) {
    held += separator + (json ? JSON.stringify(asJson(run)) : asLines(run).map(printable).join("\n"));
    separator = json ? ",\n" : "\n\n";
    if (held.length < HELD_LENGTH) continue;
    // The reader of a pipe may have seen enough.
    if (await write(held)) return;
    held = "";
  }
  await write(held + (json ? "\n]}\n" : "\n"));
}

function write(text: string): Promise<Error | null | undefined> {
  return new Promise((resolve) => process.stdout.write(text, resolve));
}

function durationOf({ startNs, endNs }: Timed): number | null {
  return startNs === undefined || endNs === undefined ? null : millisecondsBetween(startNs, endNs);
}

function asJson(run: Run): unknown {
  const usage = usageOf(run);
  return {
    id: run.id,
    spans: run.spans?.length ?? null,
    modelCalls: usage.modelCalls.total,
    inputTokens: usage.inputTokens.total,
    outputTokens: usage.outputTokens.total,
    cost: usage.cost.total,
    durationMs: durationOf(run),
    conversationId: run.conversationId ?? null,
    userMessages: run.steps.flatMap((step) => (step.type === "user_message" ? [step.text] : [])),
    reply: lastReplyOf(run) ?? null,
    toolCalls: run.toolCalls.map((call) => {
      const parsed = parseResult(call.result);
      return {
        tool: call.tool,
        args: call.args ?? null,
        result: nestsDeeperThan(parsed, MAX_NESTING) ? call.result : (parsed ?? null),
        ok: call.ok,
        done: call.done,
        spanId: call.spanId ?? null,
        durationMs: durationOf(call),
      };
    }),
    usage: modelCallsOf(run).map((call) => ({
      model: call.model ?? null,
      inputTokens: call.inputTokens ?? null,
      outputTokens: call.outputTokens ?? null,
      cost: call.cost ?? null,
      ok: !call.failed,
      aggregate: call.aggregate ?? false,
      spanId: call.spanId ?? null,
    })),
    gaps: run.gaps,
  };
}

function asLines(run: Run): string[] {
  const { modelCalls, inputTokens, outputTokens, cost } = usageOf(run);
  const duration = durationOf(run);
  const facts = [
    run.spans ? plural(run.spans.length, "span") : "transcript",
    duration !== null && formatDuration(duration),
    plural(run.toolCalls.length, "tool call"),
    modelCalls.total === null ? "model calls not recorded" : plural(modelCalls.total, "model call"),
    inputTokens.atLeast + outputTokens.atLeast === 0 && inputTokens.total === null
      ? "tokens not recorded"
      : `${sum(inputTokens)} tokens in, ${sum(outputTokens)} out`,
    cost.total !== null && `cost ${Number(cost.total.toPrecision(4))}`,
    run.conversationId && `conversation ${run.conversationId}`,
  ];
  const spanNames = new Map(run.spans?.map(({ spanId, name }) => [spanId, name]));
  const source = (call: Timed): string =>
    call.spanId === undefined
      ? ""
      : `  [${formatDuration(durationOf(call)!)}, span ${call.spanId} "${shorten(spanNames.get(call.spanId)!, 40)}"]`;
  const unanswered = run.toolCalls.flatMap(({ tool, done }, index) =>
    done ? [] : [`  ? #${index} ${tool} has no recorded outcome`],
  );
  return [
    `Run ${run.id}`,
    `  ${facts.filter(Boolean).join(" · ")}`,
    ...run.steps.map((step) => {
      const [label, text] = describe(step, run, source);
      return `  ${label.padEnd(7)} ${text}`;
    }),
    ...unanswered,
    ...run.gaps.map(({ missing, cause, cure }) => `  ? Missing ${missing}: ${cause}. To fix: ${cure}.`),
  ];
}

function sum({ total, atLeast }: Tally): string {
  return `${total === null ? "at least " : ""}${atLeast.toLocaleString("en-US")}`;
}

function excerpt(value: unknown): string {
  if (value === undefined) return "(not recorded)";
  return shorten(
    resultText(value)
      .slice(0, SHOWN_LENGTH * 4)
      .replace(/\s+/g, " ")
      .trim(),
    SHOWN_LENGTH,
  );
}

function describe(
  step: Step,
  { toolCalls }: Run,
  source: (call: Timed) => string,
): [label: string, text: string] {
  if (step.type === "user_message") return ["user", excerpt(step.text)];
  if (step.type === "reply") return ["reply", excerpt(step.text)];
  if (step.type === "model_call") {
    const { model, inputTokens, outputTokens, failed, aggregate } = step.call;
    const tokens =
      (inputTokens ?? outputTokens) === undefined
        ? "no token counts"
        : `${inputTokens ?? "?"} in, ${outputTokens ?? "?"} out`;
    const facts = [model, aggregate && "all of an agent's calls", failed ? "failed" : tokens];
    return ["model", facts.filter(Boolean).join(", ") + source(step.call)];
  }
  const call = toolCalls[step.call]!;
  if (step.type === "call_began")
    return ["call", `#${step.call} ${call.tool} ${excerpt(call.args)}${source(call)}`];
  return [call.ok ? "result" : "failed", `#${step.call} ${excerpt(call.result)}`];
}
