import { addTo } from "../run/lists.ts";
import type { Gap } from "../run/run.ts";
import { Usage } from "../run/usage.ts";
import { add } from "./decimal.ts";
import { MissingEvidence } from "./evidence.ts";
import { type BegunCall, type Outcome, PastCall } from "./past-call.ts";

const NO_CALLS: readonly PastCall[] = [];

/**
 * What is known of a run so far. Every driver feeds one the same way, which is why a rule means the
 * same in each. It knows nothing of rules: they keep their own indexes on it, through `memo`.
 */
export class History {
  readonly calls: PastCall[] = [];
  /** Calls that succeeded, or may have, in the order in which they ended. */
  readonly successes: PastCall[] = [];
  readonly userMessages: string[] = [];
  readonly usage = new Usage();
  readonly gaps: readonly Gap[];
  /** A live run cannot wait for its end to learn whether evidence will come. */
  readonly live: boolean;
  spent = 0;
  /** The first call whose price cannot be known, which leaves `spent` a lower bound. */
  unpriced: PastCall | undefined;
  /** Goes up with each rollback, so that an index can tell that it is out of date. */
  rollbacks = 0;
  readonly #byTool = new Map<string, PastCall[]>();
  readonly #byStep = new Map<string, PastCall[]>();
  readonly #memos = new Map<unknown, unknown>();

  constructor({ gaps = [], live = false }: { gaps?: readonly Gap[]; live?: boolean }) {
    this.gaps = gaps;
    this.live = live;
  }

  begin(begun: BegunCall): PastCall {
    const call = new PastCall(this.calls.length, begun);
    this.calls.push(call);
    addTo(this.#byTool, begun.tool, call);
    if (begun.step !== undefined) addTo(this.#byStep, begun.step, call);
    if (begun.spends === null) this.unpriced ??= call;
    else if (begun.spends) this.spent = add(this.spent, begun.spends);
    return call;
  }

  /** A call ends a second time only when a person settles an outcome that was in doubt. */
  end(call: PastCall, outcome: Outcome): void {
    if (call.outcome) {
      this.successes.splice(this.successes.lastIndexOf(call), 1);
      this.#memos.clear();
    }
    call.endWith(outcome);
    call.endedBefore = this.calls.length;
    if (outcome.ok || outcome.doubt) this.successes.push(call);
    else if (call.begun.spends) this.spent = add(this.spent, -call.begun.spends);
  }

  undo(calls: readonly PastCall[]): void {
    for (const call of calls) call.undone = true;
    if (calls.length > 0) this.rollbacks++;
  }

  callsTo(tool: string): readonly PastCall[] {
    return this.#byTool.get(tool) ?? NO_CALLS;
  }

  callsForStep(step: string): readonly PastCall[] {
    return this.#byStep.get(step) ?? NO_CALLS;
  }

  /** State that is built once for this run, under any key. */
  memo<T>(key: unknown, create: () => T): T {
    if (!this.#memos.has(key)) this.#memos.set(key, create());
    return this.#memos.get(key) as T;
  }

  /** Throws unless every call of these tools (of any tool, when left out) is known. */
  requireAllCalls(tools?: readonly string[]): void {
    for (const gap of this.gaps) {
      const affected = tools ? (gap.tools?.some((tool) => tools.includes(tool)) ?? true) : !gap.onlyIfNamed;
      if (gap.missing !== "models" && affected) throw new MissingEvidence(gap);
    }
  }
}
