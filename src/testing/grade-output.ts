import { DEFAULT_SCORE, type Finding } from "../rules/finding.ts";
import { messageOf, resultText } from "../run/values.ts";
import type { Judge } from "./judge.ts";
import type { Material } from "./material.ts";
import { type Doubt, inconclusive } from "./result.ts";
import type { Exchange } from "./scenarios/load.ts";
import type { OutputCheck } from "./scenarios/output-checks.ts";
import { excerpt } from "./secrets.ts";

/** Runs a scenario's output checks. With no judge, its `judge` checks are left out. */
export async function gradeOutput(
  { outputChecks, input }: Exchange,
  reply: string | Doubt,
  judge: Judge | undefined,
): Promise<Finding[]> {
  const checks = outputChecks.filter((check) => judge || !("criterion" in check));
  if (checks.length === 0) return [];
  if (typeof reply !== "string") return [inconclusive("output", reply)];

  const grade = async (check: OutputCheck): Promise<Finding[]> => {
    const { rule, expected, place } = check;
    const failure = (message: string): Finding[] => [
      { rule, verdict: "fail", score: DEFAULT_SCORE, message, expected, actual: excerpt(reply, 500), place },
    ];
    if ("faultIn" in check) {
      const fault = check.faultIn(reply);
      return fault === undefined ? [] : failure(fault);
    }
    const answer = await judge!({ criterion: check.criterion, input: resultText(input), reply });
    if (answer.verdict === "pass") return [];
    if (answer.verdict === "fail") return failure(answer.reason);
    const cure = answer.cure ?? "Try again, or skip judges with --no-judge.";
    return [{ ...inconclusive(rule, { cause: answer.reason, cure }), expected, place }];
  };
  const orInconclusive = (check: OutputCheck): Promise<Finding[]> =>
    grade(check).catch((error: unknown) => {
      const cause = `The reply could not be checked: ${messageOf(error)}.`;
      return [
        {
          ...inconclusive(check.rule, { cause, cure: "Have the agent send a simpler reply." }),
          place: check.place,
        },
      ];
    });
  return (await Promise.all(checks.map(orInconclusive))).flat();
}

/** The judge, with each of its answers also put in `kept`. */
export function keepingReasons(
  judge: Judge | undefined,
  kept: NonNullable<Material["judgements"]>,
): Judge | undefined {
  if (!judge) return undefined;
  return async (question) => {
    const judgement = await judge(question);
    kept.push({ criterion: question.criterion, ...judgement });
    return judgement;
  };
}
