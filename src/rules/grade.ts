import { millisecondsBetween, type Run } from "../run/run.ts";
import { asBegun, findingsAtCall, findingsAtEnd } from "./evaluate.ts";
import { type Finding, INCONCLUSIVE_SCORE } from "./finding.ts";
import { History } from "./history.ts";
import { Moment } from "./moment.ts";
import type { RuleSet } from "./rule-set.ts";

function between(startNs: bigint | undefined, endNs: bigint | undefined): number | undefined {
  return startNs === undefined || endNs === undefined ? undefined : millisecondsBetween(startNs, endNs);
}

/** Replays a recorded run through the rules, call by call, as the guard would have seen it. */
export function gradeRun(rules: RuleSet, run: Run): Finding[] {
  const history = new History({ gaps: run.gaps });
  const findings: Finding[] = [];
  for (const step of run.steps) {
    if (step.type === "user_message") {
      history.userMessages.push(step.text);
    } else if (step.type === "model_call") {
      history.usage.add(step.call);
    } else if (step.type === "call_began") {
      const { tool, args, startNs } = run.toolCalls[step.call]!;
      const moment = new Moment(history, {
        tool,
        args,
        timeMs: between(0n, startNs),
        elapsedMs: between(run.startNs, startNs),
      });
      findings.push(...findingsAtCall(rules, moment));
      history.begin(asBegun(rules, moment));
    } else if (step.type === "call_ended") {
      const call = run.toolCalls[step.call]!;
      if (!call.done) continue;
      const outcome = rules.tools.outcomeAt(new Moment(history, call, call.result), call.ok);
      outcome.durationMs = between(call.startNs, call.endNs);
      history.end(history.calls[step.call]!, outcome);
    }
  }
  const all = findings.concat(
    findingsAtEnd(rules, { history, spans: run.spans, elapsedMs: between(run.startNs, run.endNs) }),
  );

  // A partial trace leaves nothing able to pass. Saying that once is clearer than once for each rule.
  const partial = run.gaps.filter((gap) => gap.missing === "spans");
  if (partial.length === 0) return all;
  return [
    ...all.filter((finding) => finding.verdict === "fail"),
    ...partial.map(({ cause, cure }): Finding => ({
      rule: "trace",
      verdict: "inconclusive",
      score: INCONCLUSIVE_SCORE,
      message: cause,
      cure,
    })),
  ];
}
