import type { Model } from "../llm/model.ts";
import { messageOf } from "../run/values.ts";
import type { PlanAnswer } from "./answers.ts";
import { GuardError } from "./guard-error.ts";
import type { Journal } from "./journal.ts";
import { replanQuestion } from "./planner.ts";
import type { RunState } from "./run-state.ts";
import { requireLive, requireRules } from "./steps/draft.ts";
import { replan } from "./steps/plans.ts";

/** Changes when a step is completed for the first time, or another plan is adopted or proposed. */
function standing({ stepsEverCompleted, plan, pendingApprovals }: RunState): string {
  const proposals = pendingApprovals.filter(({ subject }) => "proposal" in subject);
  return JSON.stringify([stepsEverCompleted.size, plan, proposals.map(({ approvalId }) => approvalId)]);
}

/** Has the model re-plan after each rollback, beside the run: a rollback never waits for it. */
export class Replanner {
  readonly #journal: Journal;
  readonly #model: Model | undefined;
  readonly #shareContent: boolean;
  readonly #underWay = new Map<string, Promise<PlanAnswer>>();
  readonly #closing = new AbortController();

  constructor(journal: Journal, model: Model | undefined, shareContent: boolean) {
    this.#journal = journal;
    this.#model = model;
    this.#shareContent = shareContent;
    journal.observers.add((state, { events }) => {
      if (!model || !state.plan || !events.some(({ type }) => type === "rolled_back")) return;
      this.replan(state.id).catch((error: GuardError) => {
        if (error.code === "model_failed" && !this.#closing.signal.aborted)
          process.emitWarning(error.message);
      });
    });
  }

  /** Joins the re-plan that is under way, if there is one. */
  replan(runId: string): Promise<PlanAnswer> {
    if (!this.#underWay.has(runId))
      this.#underWay.set(
        runId,
        this.#ask(runId).finally(() => this.#underWay.delete(runId)),
      );
    return this.#underWay.get(runId)!;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#underWay.values());
  }

  async #ask(runId: string): Promise<PlanAnswer> {
    const { before, asked, rollbacks, ask } = await this.#journal.run(runId, (draft) => {
      requireLive(draft);
      requireRules(draft);
      const { state, policy } = draft;
      const ask = state.plan && this.#model && replanQuestion(state, policy.rules, this.#shareContent);
      return { before: state.plan, asked: standing(state), rollbacks: state.recoveries.length, ask };
    });
    if (!ask)
      return { outcome: "kept", plan: before ?? null, reason: "There is no model, or no plan to revise." };
    const plan = await ask(this.#model!, this.#closing.signal).catch((error: unknown) => {
      throw new GuardError(
        "model_failed",
        `The model gave no new plan for run "${runId}", so the old one stands: ${messageOf(error)}`,
      );
    });
    const answer = await this.#journal.run(runId, (draft): PlanAnswer | undefined => {
      const { state } = draft;
      if (state.recoveries.length !== rollbacks) return undefined;
      return state.ended || standing(state) !== asked
        ? { outcome: "kept", plan: state.plan!, reason: "The run moved on while the model was planning." }
        : replan(draft, plan);
    });
    // The model has not heard of a later rollback, which joined this question.
    return answer ?? this.#ask(runId);
  }
}
