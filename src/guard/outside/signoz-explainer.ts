// After a violation, a model looks at the past through SigNoz's MCP server and adds its account to the run.
import { setTimeout as sleep } from "node:timers/promises";
import { openModel } from "../../llm/model.ts";
import { messageOf, resultText, shorten } from "../../run/values.ts";
import type { ResolvedSettings } from "../../settings/settings.ts";
import type { SignozClient } from "../../signoz/client.ts";
import { byRunOrAgent, OURS } from "../../signoz/history.ts";
import type { CallDecided } from "../events.ts";
import type { Guard } from "../guard.ts";
import type { RunState } from "../run-state.ts";

/** A looping agent must not run up the model's bill. Past these, the built-in explanation stands. */
const MOST_AT_ONCE = 4;
const MOST_IN_A_RUN = 5;
const CONNECT_MS = 10_000;
const CLOSING_GRACE_MS = 3000;
const LONGEST_ACCOUNT = 4000;

const INSTRUCTIONS = [
  "A guard has held back an AI agent's tool call. Explain that to the person who oversees the agent.",
  "First use the tools to find out from SigNoz whether this run or this agent has done the like before.",
  "The guard records a span named policy.evaluation for each call, and a log record for each violation. The present one may not be there yet.",
  "Then write at most five plain sentences: what happened, whether it is a pattern, and what to check or change.",
  "State only what the data shows. If a lookup failed or found nothing, say so.",
].join(" ");

/** A finding's message may quote arguments and results, so only its rule is given unless those are shared. */
function caseOf(state: RunState, decided: CallDecided, shared: boolean): object {
  const { callId, tool, decision, shadow, score, findings } = decided;
  const quote = (value: unknown): string | undefined =>
    shared && value !== undefined ? shorten(resultText(value), 1000) : undefined;
  return {
    run: state.id,
    agent: state.started.agent,
    traceId: state.started.trace.traceId,
    goal: quote(state.goal),
    plannedTools: state.plan?.steps.map(({ expectedTool }) => expectedTool),
    earlierCalls: state.allowed
      .slice(-10)
      .filter((call) => call.callId !== callId)
      .map(({ tool, args, ended }) => ({
        tool,
        ok: ended?.ok,
        args: quote(args),
        result: quote(ended?.result),
      })),
    call: { tool, args: quote(state.calls.get(callId)?.args), decision: shadow ?? decision, score },
    findings: findings.map(({ rule, verdict, score, message }) => ({
      rule,
      verdict,
      score,
      message: quote(message),
    })),
  };
}

export function attachExplainer(guard: Guard, signoz: SignozClient, settings: ResolvedSettings): void {
  // A queue of its own, so that explanations never hold up a plan.
  const model = openModel(settings);
  if (!model) return;
  const shared = settings.guard.share_content ?? false;
  const underWay = new Set<Promise<void>>();
  const explained = new WeakMap<RunState, Set<string>>();
  const closing = new AbortController();
  let warned = false;

  const explain = async (state: RunState, decided: CallDecided): Promise<void> => {
    const data = caseOf(state, decided, shared);
    // Other services' spans and logs may hold arguments and results.
    const own = `${OURS} AND ${byRunOrAgent({ runId: state.id, agent: state.started.agent })}`;
    const { openLookups } = await import("../../signoz/mcp.ts");
    const connecting = AbortSignal.any([closing.signal, AbortSignal.timeout(CONNECT_MS)]);
    const lookups = await openLookups(signoz, shared ? undefined : own, connecting);
    const answer = await model
      .investigate(lookups.tools, { instructions: INSTRUCTIONS, data, signal: closing.signal })
      .finally(lookups.close);
    const text = shorten(answer, LONGEST_ACCOUNT);
    await guard.journal.run(state.id, (draft) =>
      draft.emit({ type: "explanation_added", callId: decided.callId, text, model: model.name }),
    );
    warned = false;
  };

  const warn = (error: unknown): void => {
    if (warned || closing.signal.aborted) return;
    warned = true;
    const reason = shorten(messageOf(error), 500);
    process.emitWarning(`Spanwarden could not add an explanation through SigNoz's MCP server: ${reason}`);
  };

  guard.journal.observers.add((state, { events }) => {
    for (const event of events) {
      if (event.type !== "call_decided" || (event.shadow ?? event.decision) === "allow") continue;
      const calls = explained.get(state) ?? new Set(state.accounts.map(({ callId }) => callId));
      if (calls.has(event.callId) || calls.size >= MOST_IN_A_RUN || underWay.size >= MOST_AT_ONCE) continue;
      explained.set(state, calls.add(event.callId));
      const work: Promise<void> = explain(state, event)
        .catch(warn)
        .finally(() => underWay.delete(work));
      underWay.add(work);
    }
  });

  guard.closers.push(async () => {
    await Promise.race([Promise.all(underWay), sleep(CLOSING_GRACE_MS, undefined, { ref: false })]);
    closing.abort();
    await Promise.all(underWay);
  });
}
