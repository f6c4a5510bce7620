// Grades recorded attempts by the scenarios and rules as they now stand. No agent is called.
import { gradeRun } from "../rules/grade.ts";
import { gradeReplies, wholeMaterial, wholeOutcome } from "./conversation/whole.ts";
import { gradeOutput } from "./grade-output.ts";
import type { Recordings } from "./history/latest.ts";
import type { Judge } from "./judge.ts";
import { gradeDespite, type Grader, type Material } from "./material.ts";
import { outcomeFrom, withoutJudge } from "./outcome.ts";
import type { Report } from "./reporters/report.ts";
import { combineAttempts, type Doubt, inconclusive, type Outcome, type Result } from "./result.ts";
import type { Exchange, Scenario } from "./scenarios/load.ts";

const NO_REPLY: Doubt = { cause: "No reply was recorded.", cure: 'Run "spanwarden test" again.' };

/** Spans that came from SigNoz are graded with the same allowance for its rounding as they first were. */
async function graderFor({ run }: Material): Promise<Grader> {
  if (!run.spans?.some((span) => "rounded" in span)) return gradeRun;
  return (await import("./signoz/grade-stored.ts")).gradeStored;
}

/** The judge is asked only what it has not already answered. */
function remembering(judge: Judge | undefined, { judgements = [] }: Material): Judge | undefined {
  if (!judge) return undefined;
  const answered = judgements.filter(({ verdict }) => verdict !== "inconclusive");
  return async (question) =>
    answered.find(({ criterion }) => criterion === question.criterion) ?? judge(question);
}

async function regradeExchange(
  exchange: Exchange,
  material: Material,
  judge: Judge | undefined,
): Promise<Outcome> {
  const { run, doubt, reply } = material;
  const { rules } = exchange;
  const ofRun = rules.rules.length > 0 ? gradeDespite(doubt, rules, run, await graderFor(material)) : [];
  // With no rules to report it, an agent's error must still keep the attempt from passing.
  if (reply === undefined && doubt && ofRun.length === 0) ofRun.push(inconclusive("agent", doubt));
  const ofReply = await gradeOutput(exchange, reply ?? NO_REPLY, remembering(judge, material));
  return outcomeFrom([...ofRun, ...ofReply], material);
}

export async function regradeAttempt(
  scenario: Scenario,
  material: Material,
  judge: Judge | undefined,
): Promise<Outcome> {
  const { turns: planned } = scenario;
  if (!planned) return regradeExchange(scenario, material, judge);
  const whole = wholeMaterial(material.run.id, material.turns!, planned.length);
  const turns = await Promise.all(whole.turns!.map((turn, at) => regradeExchange(planned[at]!, turn, judge)));
  const ofReplies = await gradeReplies(scenario, whole.turns!, remembering(judge, material));
  return wholeOutcome(scenario, whole, turns, ofReplies, await graderFor(whole));
}

export async function regradeSuite(
  scenarios: readonly Scenario[],
  recordings: Recordings,
  judge: Judge | undefined,
  report: Report,
  interrupt: AbortSignal,
): Promise<void> {
  for (const scenario of scenarios) {
    const { name, place, tags, minPassRate } = scenario;
    const found = await recordings(scenario);
    if ("cause" in found) {
      report.result({
        name,
        verdict: "inconclusive",
        findings: [inconclusive("recording", found)],
        place,
        tags,
      });
      continue;
    }
    const { result: earlier, materials } = found;
    const outcomes = await Promise.all(
      materials.map(async (material, at): Promise<Outcome> => {
        const outcome = await regradeAttempt(scenario, material, judge);
        const { durationMs, traceUrl } = earlier.attempts?.[at] ?? earlier;
        return { ...(judge ? outcome : withoutJudge(outcome, scenario)), durationMs, traceUrl };
      }),
    );
    const combined: Omit<Result, "name"> = earlier.attempts
      ? combineAttempts(outcomes, minPassRate)
      : outcomes[0]!;
    report.result({ name, ...combined, place, tags }, materials);
    if (interrupt.aborted) return;
  }
}
