import type { Finding } from "../rules/finding.ts";
import type { Plan } from "../rules/plan.ts";
import type { Run, ToolCall } from "../run/run.ts";
import type { CallDecided, JournalEntry } from "./events.ts";

export interface RecordedRun {
  /** All that the agent tried. A call that the guard refused is in it as one that failed. */
  run: Run;
  /** The failures that a call was refused or is held for, or in shadow mode would have been; then those at the end. */
  offences: Finding[];
  plan: Plan | undefined;
  goal: string | undefined;
}

/** A guarded run as a recording, so that it can be graded like a trace. */
export function recordedRun(id: string, entries: readonly JournalEntry[]): RecordedRun {
  const nanoseconds = (entry: JournalEntry | undefined): bigint | undefined =>
    entry && BigInt(Math.round(entry.at)) * 1_000_000n;
  const run: Run = {
    id,
    steps: [],
    toolCalls: [],
    gaps: [],
    startNs: nanoseconds(entries[0]),
    endNs: nanoseconds(entries.at(-1)),
  };
  const calls = new Map<string, { index: number; decided: CallDecided; findings: Finding[] }>();
  let atEnd: Finding[] = [];
  let plan: Plan | undefined;
  let goal: string | undefined;
  const end = (callId: string, entry: JournalEntry, outcome: Pick<ToolCall, "ok" | "result">): void => {
    const { index } = calls.get(callId)!;
    const call = run.toolCalls[index]!;
    if (!call.done) run.steps.push({ type: "call_ended", call: index });
    Object.assign(call, outcome, { done: true, endNs: nanoseconds(entry) });
  };

  for (const entry of entries) {
    for (const event of entry.events) {
      if (event.type === "run_started") ({ plan, goal } = event);
      else if (event.type === "plan_adopted") plan ??= event.plan;
      else if (event.type === "user_message") run.steps.push(event);
      else if (event.type === "model_call") run.steps.push({ type: "model_call", call: event });
      else if (event.type === "run_finished") atEnd = event.findings;
      else if (event.type === "call_ended")
        end(event.callId, entry, { ok: event.reportedOk, result: event.result });
      else if (event.type === "call_decided") {
        const { callId, tool, args, decision, findings } = event;
        const known = calls.get(callId);
        const index = known?.index ?? run.toolCalls.length;
        calls.set(callId, { index, decided: event, findings: known?.findings ?? findings });
        if (!known) {
          run.toolCalls.push({
            tool,
            args,
            result: undefined,
            ok: false,
            done: false,
            startNs: nanoseconds(entry),
          });
          run.steps.push({ type: "call_began", call: index });
        }
        if (decision === "rollback" || decision === "stop")
          end(callId, entry, { ok: false, result: "Refused by the guard." });
      }
    }
  }

  const held = [...calls.values()].filter(({ decided }) => (decided.shadow ?? decided.decision) !== "allow");
  // The guard numbers only the calls that it allowed.
  const allowed = [...calls.values()].filter(({ decided }) => decided.decision === "allow");
  const offences = [
    ...held.flatMap(({ index, findings }) => findings.map((finding) => ({ ...finding, call: index }))),
    ...atEnd.map((finding) =>
      finding.call === undefined ? finding : { ...finding, call: allowed[finding.call]!.index },
    ),
  ];
  return {
    run,
    offences: offences.filter(({ verdict }) => verdict === "fail"),
    plan,
    goal: goal ?? plan?.goal,
  };
}
