// Asks the agent one question, and looks at what its trace would let rules know.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LACKS } from "../../rules/evidence.ts";
import { modelCallsOf, type Run } from "../../run/run.ts";
import { usageOf } from "../../run/usage.ts";
import { runFromSpans } from "../../traces/run-from-spans.ts";
import type { Harness } from "../attempt.ts";
import { listOf } from "../reporters/explain.ts";
import { formatDuration, plural } from "../reporters/text.ts";
import { examine, explainLooseCall, explainSilence, lacksTopSpan, looseCallsIn } from "../spans/evidence.ts";
import { EXPORT_INTERVAL_MS } from "../spans/trace-wait.ts";
import { broken, type Check, limited, ok } from "./check.ts";

const SLOW_EXPORT_MS = 2000;

function toolChecks({ toolCalls, gaps }: Run): Check[] {
  const gap = gaps.find(({ missing }) => missing === "tools");
  if (gap) return [broken("Tools", gap)];
  if (toolCalls.length === 0) {
    const cure = "Give an --input that makes the agent use a tool.";
    return [limited("Tools", { cause: "No tool ran, so nothing shows whether tools are recorded.", cure })];
  }
  const names = listOf([...new Set(toolCalls.map(({ tool }) => tool))], 5);
  const noArguments = toolCalls.find(({ args }) => args === undefined);
  const noResult = toolCalls.find((call) => call.ok && call.result === undefined);
  return [
    ok("Tools", `${plural(toolCalls.length, "call")}: ${names}`),
    noArguments ? limited("Arguments", LACKS.arguments(noArguments.tool)) : ok("Arguments", "recorded"),
    noResult ? limited("Results", LACKS.result(noResult.tool)) : ok("Results", "recorded"),
  ];
}

function tokenCheck(run: Run): Check {
  const { inputTokens, outputTokens } = usageOf(run);
  if (inputTokens.total === null || outputTokens.total === null) return limited("Tokens", LACKS.tokens);
  const calls = plural(modelCallsOf(run).length, "model call");
  return ok("Tokens", `${inputTokens.total} in and ${outputTokens.total} out, in ${calls}`);
}

function delayCheck(delayMs: number, lagMs: number): Check {
  const detail = `the trace was whole ${formatDuration(delayMs)} after the reply`;
  if (delayMs < SLOW_EXPORT_MS + lagMs) return ok("Export delay", detail);
  const cure =
    "Tests wait that long. Set OTEL_BSP_SCHEDULE_DELAY=100 for the agent, or flush after each reply.";
  return limited("Export delay", { cause: `Slow: ${detail}.`, cure });
}

/** Closes the harness. */
export async function* agentChecks(
  { agent, inbox, source, timeoutMs }: Pick<Harness, "agent" | "inbox" | "source" | "timeoutMs">,
  input: unknown,
): AsyncGenerator<Check> {
  const [given, callerSpanId] = [randomBytes(16).toString("hex"), randomBytes(8).toString("hex")];
  let mailbox = inbox.claim(given, () => {});
  let delayMs: number;
  let reply;
  try {
    const asking = new AbortController();
    const late = { cause: `It gave no reply within ${timeoutMs / 1000} s.`, cure: "Raise --timeout." };
    const timer = setTimeout(() => asking.abort(late), timeoutMs);
    const traceparent = `00-${given}-${callerSpanId}-01`;
    reply = await agent.ask({ input, traceId: given, traceparent, signal: asking.signal });
    clearTimeout(timer);
    if (reply.error) return yield broken("Agent", reply.error);
    yield typeof reply.output === "object"
      ? broken("Agent", reply.output)
      : ok("Agent", `${agent.label} replied`);

    const replied = performance.now();
    const traceId = reply.traceId ?? given;
    if (traceId !== given) mailbox = inbox.claim(traceId, () => {});
    const isAwaited = (): boolean => mailbox.spans.length === 0 || !!examine(mailbox.spans, callerSpanId).gap;
    source.store?.watch(traceId, isAwaited);
    const patienceMs = source.isPrivate ? Math.min(timeoutMs, EXPORT_INTERVAL_MS) : timeoutMs;
    let straysSince = Infinity;
    while (isAwaited()) {
      const now = performance.now();
      if (mailbox.spans.length === 0 && inbox.strays.size > 0) straysSince = Math.min(straysSince, now);
      if (
        now > replied + patienceMs ||
        (mailbox.spans.length === 0 && now > straysSince + EXPORT_INTERVAL_MS)
      )
        break;
      await sleep(25);
    }
    delayMs = performance.now() - replied;
  } finally {
    await agent.close();
    await source.close();
  }

  const { spans, loss } = mailbox;
  const unread = source.store?.failure();
  if (unread) return yield broken("Export", unread);
  if (loss) return yield broken("Export", { cause: `Spans were lost: ${loss}.`, cure: "Export valid OTLP." });
  if (spans.length === 0) {
    const name = inbox.strays.size > 0 ? "Propagation" : "Export";
    return yield broken(name, explainSilence(inbox, source.cureForSilence));
  }
  const run = runFromSpans(spans[0]!.traceId, spans);
  const { gap } = examine(spans, callerSpanId);
  yield gap ? broken("Export", gap) : ok("Export", `a whole trace of ${plural(run.spans!.length, "span")}`);
  const loose = explainLooseCall(run, looseCallsIn(inbox));
  const own = reply.traceId
    ? "it returns its own trace id"
    : "it starts its own traces, which are told apart";
  yield loose
    ? broken("Propagation", loose)
    : ok("Propagation", run.id === given ? "it continues the given trace" : own);
  if (gap) return;
  yield delayCheck(delayMs, source.store?.lagMs ?? 0);
  if (!reply.exited && lacksTopSpan(run, callerSpanId)) {
    const cause = "No one span encloses the agent's work, so each test must wait for late spans.";
    yield limited("Top span", { cause, cure: "Wrap the handling of a request in one span." });
  }
  yield* toolChecks(run);
  yield tokenCheck(run);
}
