// Grading a conversation as a whole, from what its turns came to.
import type { Finding } from "../../rules/finding.ts";
import { resultText } from "../../run/values.ts";
import { gradeOutput } from "../grade-output.ts";
import type { Judge } from "../judge.ts";
import { gradeDespite, type Grader, type Material } from "../material.ts";
import { outcomeFrom } from "../outcome.ts";
import { type Doubt, inconclusive, type Outcome } from "../result.ts";
import type { Scenario } from "../scenarios/load.ts";
import { joinRuns } from "./join-runs.ts";

const NO_REPLY: Doubt = { cause: "Not every turn has a reply.", cure: "Mend the turn that has none." };

/** `turns` are those that were sent. */
export function wholeMaterial(id: string, turns: Material[], planned: number): Material {
  const unsent: Doubt = {
    cause: `Only ${turns.length} of ${planned} turns were sent, because a turn waits for the reply before it.`,
    cure: "Mend the turn that had no reply, and run it again.",
  };
  return {
    run: joinRuns(
      id,
      turns.map(({ run }) => run),
    ),
    input: turns.map(({ input }) => input),
    reply: turns.at(-1)?.reply,
    doubt: turns.length < planned ? unsent : turns.find(({ doubt }) => doubt)?.doubt,
    turns,
  };
}

/** The scenario's own output checks, which see every reply. The judge also sees which turn each belongs to. */
export function gradeReplies(
  scenario: Scenario,
  turns: readonly Material[],
  judge: Judge | undefined,
): Promise<Finding[]> {
  const replies = turns.flatMap(({ reply }) => reply ?? []);
  const numbered = (texts: string[]): string =>
    texts.map((text, at) => `[Turn ${at + 1}] ${text}`).join("\n\n");
  const conversation = {
    input: numbered(turns.map(({ input }) => resultText(input))),
    reply: numbered(replies),
  };
  return gradeOutput(
    scenario,
    replies.length < scenario.turns!.length ? NO_REPLY : replies.join("\n\n"),
    judge && (({ criterion }) => judge({ criterion, ...conversation })),
  );
}

export function wholeOutcome(
  { rules, turns: planned }: Scenario,
  material: Material,
  turns: readonly Outcome[],
  ofReplies: readonly Finding[],
  grade: Grader,
): Outcome {
  let earlierCalls = 0;
  const ofTurns = turns.flatMap(({ findings }, index) => {
    const offset = earlierCalls;
    earlierCalls += material.turns![index]!.run.toolCalls.length;
    return findings.map((finding): Finding => ({
      ...finding,
      rule: `turn ${index + 1}: ${finding.rule}`,
      ...(finding.call !== undefined && { call: finding.call + offset }),
    }));
  });
  const { run, doubt } = material;
  const ofRun = rules.rules.length > 0 ? gradeDespite(doubt, rules, run, grade) : [];
  if (rules.rules.length === 0 && turns.length < planned!.length) ofRun.push(inconclusive("trace", doubt!));
  const isRepeat = ({ verdict, message }: Finding): boolean =>
    verdict === "inconclusive" && ofTurns.some((finding) => finding.message === message);

  const outcome = outcomeFrom(
    [...ofTurns, ...ofRun.filter((finding) => !isRepeat(finding)), ...ofReplies],
    material,
  );
  const telling = turns.find(({ verdict }) => verdict !== "pass") ?? turns.at(-1);
  const notes = [...new Set(turns.flatMap((turn) => turn.notes ?? []))];
  return {
    ...outcome,
    notes: notes.length > 0 ? notes : undefined,
    traceId: telling?.traceId,
    traceUrl: telling?.traceUrl,
    durationMs: turns.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0),
    conversationId: run.id,
    turns: turns.map(({ traceId, reply, durationMs }) => ({ traceId, reply, durationMs })),
  };
}
