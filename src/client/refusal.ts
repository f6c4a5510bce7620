import type { CallAnswer, UndoEntry } from "../guard/answers.ts";
import type { Finding } from "../rules/finding.ts";
import type { Plan } from "../rules/plan.ts";

/** The guard did not let a call run. The message is written for the model to read and act on. */
export class Refusal extends Error {
  override name = "Refusal";
  /** `pause` only when an undo is due that the library has no tool for. */
  readonly decision: Exclude<CallAnswer["decision"], "allow">;
  readonly score: number;
  readonly findings: Finding[];
  /** After a rollback: the `state` that was saved at the checkpoint, or `null`. */
  readonly state: unknown;
  readonly plan: Plan | null;
  readonly stepsLeft: string[];
  /** Undos that the library had no tool for. Run each with `run.undo`. */
  readonly undo: UndoEntry[];

  constructor(answer: CallAnswer, undo: UndoEntry[] = []) {
    super(answer.explanation);
    this.decision = answer.decision as Refusal["decision"];
    this.score = answer.score;
    this.findings = answer.findings;
    this.state = answer.state ?? null;
    this.plan = answer.plan ?? null;
    this.stepsLeft = answer.stepsLeft ?? [];
    this.undo = undo;
  }
}

/**
 * Throw this from a tool that is sure to have had no effect, such as after a declined card. Any other
 * error from an irreversible tool leaves its outcome unknown, for a person to settle.
 */
export class ToolFailure extends Error {
  override name = "ToolFailure";
}
