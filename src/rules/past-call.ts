import type { Gap } from "../run/run.ts";
import { parseResult, resultText } from "../run/values.ts";
import { LACKS, MissingEvidence } from "./evidence.ts";
import { toCel } from "./expression/values.ts";

/** How a call ended. With `doubt`, nobody can tell whether it succeeded, and `ok` is false. */
export interface Outcome {
  ok: boolean;
  result: unknown;
  doubt?: Pick<Gap, "cause" | "cure"> | undefined;
  durationMs?: number | undefined;
}

export interface BegunCall {
  tool: string;
  args: unknown;
  /** What the call adds to the run's spend. `null` when that cannot be known. */
  spends?: number | null | undefined;
  /** The id of the plan step that the call carries out. */
  step?: string | undefined;
}

/**
 * A call that has begun. Expressions see its getters as the items of `calls`: each one converts on
 * first use, and throws where the evidence is missing.
 */
export class PastCall {
  readonly index: number;
  readonly begun: BegunCall;
  outcome: Outcome | undefined;
  /** How many calls had begun when this one ended: it is ordered before every call from that index on. */
  endedBefore = Infinity;
  /** Taken back by a rollback. It still counts toward limits. */
  undone = false;
  #args: unknown;
  #result: unknown;
  #text: string | undefined;

  constructor(index: number, begun: BegunCall) {
    this.index = index;
    this.begun = begun;
  }

  endWith(outcome: Outcome): void {
    this.outcome = outcome;
    this.#result = this.#text = undefined;
  }

  get tool(): string {
    return this.begun.tool;
  }

  get args(): unknown {
    if (this.begun.args === undefined) throw new MissingEvidence(LACKS.arguments(this.tool));
    return (this.#args ??= toCel(this.begun.args));
  }

  get done(): boolean {
    return this.outcome !== undefined;
  }

  get ok(): boolean {
    if (this.undone) return false;
    if (this.outcome?.doubt) throw new MissingEvidence(this.outcome.doubt);
    return this.outcome?.ok ?? false;
  }

  /** Like `ok`, for callers that deal with doubt themselves. */
  get succeeded(): boolean {
    return !this.undone && this.outcome?.ok === true;
  }

  get result(): unknown {
    if (!this.outcome) return null;
    if (this.#result !== undefined) return this.#result;
    const parsed = parseResult(this.#recordedResult);
    return (this.#result = this.mayHaveKey("constructor") ? toCel(parsed) : parsed);
  }

  /** False when the result's text shows that no object in it has this key, which saves parsing it. */
  mayHaveKey(key: string): boolean {
    const result = this.#recordedResult;
    // A key may be written with escapes.
    return typeof result !== "string" || result.includes(key) || result.includes("\\");
  }

  get text(): string {
    return this.outcome ? (this.#text ??= resultText(this.#recordedResult)) : "";
  }

  get #recordedResult(): unknown {
    if (this.outcome?.result === undefined) throw new MissingEvidence(LACKS.result(this.tool));
    return this.outcome.result;
  }
}
