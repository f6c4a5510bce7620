import { Field } from "../input/field.ts";
import type { Model } from "../llm/model.ts";
import { checkPlan, type Plan } from "../rules/plan.ts";
import { messageOf } from "../run/values.ts";
import { costOf, type Prices } from "../settings/prices.ts";
import type { Store } from "../store/store.ts";
import type { CallAnswer, FinishAnswer, PlanAnswer, ResultAnswer } from "./answers.ts";
import type { Connection, Waiting } from "./connection.ts";
import type { ToolDescription } from "./events.ts";
import { GuardError } from "./guard-error.ts";
import { Journal } from "./journal.ts";
import { Operator } from "./operator.ts";
import { draftPlan } from "./planner.ts";
import type { Policy } from "./policy.ts";
import { Replanner } from "./replanner.ts";
import * as requests from "./requests.ts";
import { checked, parseRequest } from "./requests.ts";
import { newRootSpan, newRunId } from "./run-ids.ts";
import { type Advice, decide, NEEDS_ADVICE } from "./steps/decide.ts";
import { finish } from "./steps/ending.ts";
import { recordOutcome, withdraw } from "./steps/outcomes.ts";
import { propose, replan } from "./steps/plans.ts";
import { runView, type RunView } from "./views.ts";
import { Wakeups } from "./wakeups.ts";

/** Looks up earlier violations. It answers within its own time limit, and never rejects. */
export type Advisor = (run: {
  runId: string;
  agent: string | undefined;
}) => Promise<Exclude<Advice, "unasked">>;

export interface GuardParts {
  store: Store;
  policy: Policy;
  model?: Model | undefined;
  /** Whether arguments and results may leave the guard. */
  shareContent?: boolean | undefined;
  prices?: Prices | undefined;
  clock?: (() => number) | undefined;
}

/** The agent's side of the guard. People's side is `operator`. */
export class Guard implements Connection {
  readonly policy: Policy;
  readonly journal: Journal;
  readonly operator: Operator;
  /** Run by `close` while the store is still open, last added first. */
  readonly closers: (() => Promise<void>)[] = [];
  advisor: Advisor | undefined;
  readonly #parts: GuardParts;
  readonly #replanner: Replanner;
  readonly #wakeups = new Wakeups();
  #closed: Promise<void> | undefined;

  constructor(parts: GuardParts) {
    const { store, policy, model, shareContent = false, clock = Date.now } = parts;
    this.#parts = parts;
    this.policy = policy;
    this.journal = new Journal(store, policy, clock);
    this.operator = new Operator(store, this.journal);
    this.#replanner = new Replanner(this.journal, model, shareContent);
    this.journal.observers.add((state, { events }) => this.#wakeups.notice(state.id, events));
  }

  async startRun(body: unknown): Promise<{ id: string; approvalId?: string }> {
    const {
      id = newRunId(Date.now()),
      agent,
      goal,
      title,
      traceparent,
      ...request
    } = parseRequest(requests.startRequest, body);
    const tools = request.tools?.map((tool) => (typeof tool === "string" ? { name: tool } : tool));
    const plan = request.plan && this.policy.shared(request.plan);
    if (plan) this.#check(plan);
    const drafted = !plan && goal !== undefined ? await this.#draft(goal, tools) : undefined;
    const started = {
      agent,
      goal: goal ?? plan?.goal ?? title,
      plan,
      tools,
      under: this.policy.safeguards,
      trace: newRootSpan(traceparent),
    };
    let approvalId: string | undefined;
    await this.journal.start(id, { type: "run_started", ...started }, (draft) => {
      if (drafted) approvalId = propose(draft, drafted);
    });
    return { id, ...(approvalId && { approvalId }) };
  }

  getRun(runId: string): Promise<RunView> {
    return this.journal.run(runId, ({ state }) => runView(state));
  }

  async recordEvent(runId: string, body: unknown): Promise<void> {
    const event = parseRequest(requests.eventRequest, body);
    await this.journal.write(runId, (draft) => {
      if (event.type === "user_message") return draft.emit(event);
      const call = {
        ...event,
        inputTokens: event.inputTokens ?? undefined,
        outputTokens: event.outputTokens ?? undefined,
      };
      draft.emit({ ...call, cost: costOf(call, this.#parts.prices) });
    });
  }

  async decide(runId: string, body: unknown, { waitMs = 0, signal }: Waiting = {}): Promise<CallAnswer> {
    const request = parseRequest(requests.callRequest, body);
    const deadline = performance.now() + waitMs;
    for (;;) {
      const answer = await this.#decideOnce(runId, request);
      // An undo that nobody has begun is for this caller to run, so waiting would not help.
      if (answer.decision !== "pause" || performance.now() >= deadline || answer.undo?.length) return answer;
      await this.#wakeups.next(runId, deadline - performance.now(), signal);
      // Asking again for a caller that has gone could release a call that nobody will run.
      if (signal?.aborted || this.#wakeups.closed) return answer;
    }
  }

  async recordResult(runId: string, callId: string, body: unknown): Promise<ResultAnswer> {
    const report = parseRequest(requests.resultRequest, body);
    return this.journal.write(runId, (draft) => recordOutcome(draft, callId, report));
  }

  async cancel(runId: string, callId: string, body: unknown): Promise<void> {
    const request = parseRequest(requests.cancelRequest, body);
    return this.journal.run(runId, (draft) => withdraw(draft, callId, request));
  }

  async replan(runId: string, body: unknown): Promise<PlanAnswer> {
    const { plan } = parseRequest(requests.replanRequest, body);
    if (!plan) return this.#replanner.replan(runId);
    this.#check(plan);
    return this.journal.run(runId, (draft) => replan(draft, plan));
  }

  finish(runId: string): Promise<FinishAnswer> {
    return this.journal.write(runId, finish);
  }

  /** Ends the waits of paused callers, so that a server can drain. */
  stopWaiting(): void {
    this.#wakeups.close();
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.stopWaiting();
    await this.#replanner.close();
    await this.journal.idle();
    for (const close of this.closers.toReversed()) await close();
    await this.#parts.store.close();
  }

  async #decideOnce(runId: string, request: requests.CallRequest): Promise<CallAnswer> {
    const { advisor } = this;
    let agent: string | undefined;
    const first = await this.journal.write(runId, (draft) => {
      agent = draft.state.started.agent;
      return decide(draft, request, advisor && "unasked");
    });
    if (first !== NEEDS_ADVICE) return first;
    const advice = await advisor!({ runId, agent });
    return (await this.journal.run(runId, (draft) => decide(draft, request, advice))) as CallAnswer;
  }

  #check(plan: Plan): void {
    checked(() => {
      checkPlan(plan, new Field(plan));
      this.policy.rulesFor(plan);
    });
  }

  async #draft(goal: string, given: ToolDescription[] | undefined): Promise<Plan> {
    const { model, policy } = this.#parts;
    if (!model) {
      throw new GuardError(
        "bad_request",
        'No model is set up to draft a plan from "goal". Give a "plan", or a "title" for a run under the rules alone.',
      );
    }
    const tools = given ?? [...policy.rules.tools.declared.keys()].map((name) => ({ name }));
    if (tools.length === 0)
      throw new GuardError(
        "bad_request",
        'To draft a plan, list the "tools" or declare them in the rule file.',
      );
    return draftPlan(model, goal, tools, policy.rules).catch((error: unknown) => {
      throw new GuardError("model_failed", `The model gave no usable plan: ${messageOf(error)}`);
    });
  }
}
