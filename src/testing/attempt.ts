import { randomUUID } from "node:crypto";
import type { Finding } from "../rules/finding.ts";
import { gradeRun } from "../rules/grade.ts";
import type { Run } from "../run/run.ts";
import { type Prices, priceRun } from "../settings/prices.ts";
import type { Agent, Reply, Turn } from "./agents/agent.ts";
import { gradeOutput, keepingReasons } from "./grade-output.ts";
import type { Judge } from "./judge.ts";
import { attemptRun, gradeDespite, type Material } from "./material.ts";
import { outcomeFrom } from "./outcome.ts";
import { type Doubt, inconclusive, INTERRUPTED, type Outcome } from "./result.ts";
import type { Exchange } from "./scenarios/load.ts";
import { examine, explainLooseCall, explainSilence, lacksTopSpan, type LooseCall } from "./spans/evidence.ts";
import type { Inbox, Mailbox } from "./spans/inbox.ts";
import type { SpanSource } from "./spans/span-source.ts";
import { EXPORT_INTERVAL_MS, type Readiness, TraceWait } from "./spans/trace-wait.ts";

/** What every attempt of a suite works with. */
export interface Harness {
  agent: Agent;
  inbox: Inbox;
  source: SpanSource;
  /** Left out under `--no-judge`. */
  judge: Judge | undefined;
  timeoutMs: number;
  settleMs: number | undefined;
  prices: Prices | undefined;
}

/** One attempt at a scenario, of one turn or of several. */
export type Trial = Pick<Attempt, "activity" | "ask" | "stop" | "outcome" | "material">;

/** `traced`: the whole conversation has rules, which need this turn's spans. */
type Setting = Turn & { traced: boolean };

/** For spans that were on their way when the agent failed. */
const IN_FLIGHT_MS = 200;

const SHARED_TRACE: Doubt = {
  cause: "The agent gave one trace id to several attempts, so their spans cannot be told apart.",
  cure: "Have it start a new trace for each request, or continue the one in traceparent.",
};
const NOT_AWAITED: Doubt = {
  cause: "The scenario had no trace rules, so its spans were not waited for.",
  cure: "Run it again with a trace rule.",
};

const randomHex = (): string => randomUUID().replaceAll("-", "");

/** One question to the agent, and all that is known so far of what it did. */
export class Attempt {
  readonly #exchange: Exchange;
  readonly #turn: Setting | undefined;
  readonly #harness: Harness;
  readonly #onChange: () => void;
  readonly #callerSpanId = randomHex().slice(16);
  readonly #judgements: NonNullable<Material["judgements"]> = [];
  #traceId = randomHex();
  #asking: AbortController | undefined;
  #mailbox: Mailbox | undefined;
  #reply: Reply | undefined;
  #durationMs: number | undefined;
  #outputFindings: Finding[] | undefined;
  #wait: TraceWait | undefined;
  #interrupted = false;
  #built: { spanCount: number; run: Run } | undefined;

  constructor(exchange: Exchange, harness: Harness, onChange: () => void, turn?: Setting) {
    this.#exchange = exchange;
    this.#turn = turn;
    this.#harness = harness;
    this.#onChange = onChange;
  }

  /** What it is waiting for; nothing once its outcome stands. */
  get activity(): string | undefined {
    if (this.#interrupted) return undefined;
    if (!this.#reply) return "waiting for the reply";
    return this.#wait?.activity ?? (this.#outputFindings ? undefined : "checking the reply");
  }

  get output(): string | undefined {
    const output = this.#reply?.output;
    return typeof output === "string" ? output : undefined;
  }

  /** Resolves with the reply. The waits for the trace and for the judge go on after that. */
  async ask(): Promise<void> {
    const { agent, inbox, judge, timeoutMs } = this.#harness;
    const review = (): void => this.#wait?.review();
    const traceparent = `00-${this.#traceId}-${this.#callerSpanId}-01`;
    this.#mailbox = inbox.claim(this.#traceId, review);
    const asking = (this.#asking = new AbortController());
    const late: Doubt = {
      cause: `The agent timed out: it gave no reply within ${timeoutMs / 1000} s.`,
      cure: "Raise --timeout, or find out where it hangs.",
    };
    const timer = setTimeout(() => asking.abort(late), timeoutMs);
    this.#onChange();

    const began = performance.now();
    const { input, rules } = this.#exchange;
    const reply = await agent.ask({
      input,
      traceId: this.#traceId,
      traceparent,
      turn: this.#turn,
      signal: asking.signal,
    });
    clearTimeout(timer);
    this.#asking = undefined;
    if (this.#interrupted) return;
    this.#durationMs = Math.round(performance.now() - began);
    this.#reply = reply;
    this.#built = undefined;
    if (reply.traceId && reply.traceId !== this.#traceId) {
      this.#traceId = reply.traceId;
      this.#mailbox = inbox.claim(reply.traceId, review);
    }
    if (rules.rules.length > 0 || this.#turn?.traced) {
      const wait = (this.#wait = this.#waitForTrace(reply));
      this.#harness.source.store?.watch(this.#traceId, () => wait.activity !== undefined);
    }
    void Promise.resolve(
      reply.output === undefined
        ? []
        : gradeOutput(this.#exchange, reply.output, keepingReasons(judge, this.#judgements)),
    ).then((findings) => {
      this.#outputFindings = findings;
      this.#onChange();
    });
  }

  /** Ends its waits. If it had any, it cannot pass. */
  stop(): void {
    if (this.activity) this.#interrupted = true;
    this.#asking?.abort(INTERRUPTED);
    this.#wait?.stop();
  }

  outcome(looseCalls: readonly LooseCall[] = []): Outcome {
    const { rules } = this.#exchange;
    const run = this.#run();
    const agentDoubt = this.#agentDoubt;
    const findings = agentDoubt
      ? [inconclusive(this.#reply?.error ? "agent" : "interrupted", agentDoubt)]
      : [];
    if (rules.rules.length > 0) findings.push(...this.#traceFindings(run, agentDoubt, looseCalls));
    findings.push(...(this.#outputFindings ?? []));

    const note = this.#interrupted ? undefined : this.#wait?.note;
    const outcome: Outcome = {
      ...outcomeFrom(findings, this.material(looseCalls)),
      notes: note ? [note] : undefined,
      durationMs: this.#durationMs,
    };
    return { ...outcome, traceUrl: this.#harness.source.store?.linkTo(outcome) };
  }

  material(looseCalls: readonly LooseCall[] = []): Material {
    const run = this.#run();
    const mailbox = this.#mailbox!;
    // An attempt that was never begun has no mailbox, but is interrupted.
    const doubt =
      this.#agentDoubt ??
      (!this.#wait ? NOT_AWAITED : undefined) ??
      (mailbox.listeners.length > 1 ? SHARED_TRACE : undefined) ??
      this.#traceDoubt(mailbox) ??
      explainLooseCall(run, looseCalls);
    return { run, input: this.#exchange.input, reply: this.output, doubt, judgements: this.#judgements };
  }

  #waitForTrace({ error, spansMayFollow, exited }: Reply): TraceWait {
    const { source, timeoutMs, settleMs } = this.#harness;
    const lagMs = source.store?.lagMs ?? 0;
    let patienceMs = timeoutMs;
    if (error) patienceMs = spansMayFollow ? EXPORT_INTERVAL_MS + lagMs : IN_FLIGHT_MS;
    else if (source.isPrivate) patienceMs = EXPORT_INTERVAL_MS;
    const inspect = (): Readiness => {
      const { spans } = this.#mailbox!;
      const { gap, mayGrow } = examine(spans, this.#callerSpanId);
      if (gap || spans.length === 0) return { complete: false };
      const unenclosed = !exited && lacksTopSpan(this.#run(), this.#callerSpanId);
      return { complete: true, mayGrow: unenclosed ? "no one span encloses the agent's work" : mayGrow };
    };
    return new TraceWait({
      patienceMs: Math.min(patienceMs, timeoutMs),
      settleMs,
      lagMs,
      exited: exited ?? false,
      inspect,
      onChange: this.#onChange,
    });
  }

  #traceFindings(run: Run, agentDoubt: Doubt | undefined, looseCalls: readonly LooseCall[]): Finding[] {
    if (!this.#mailbox) return [];
    if (this.#mailbox.listeners.length > 1) return [inconclusive("trace", SHARED_TRACE)];
    const { rules } = this.#exchange;
    const grade = this.#harness.source.store?.grade ?? gradeRun;
    const traceDoubt = this.#traceDoubt(this.#mailbox) ?? explainLooseCall(run, looseCalls);
    if (!agentDoubt) return gradeDespite(traceDoubt, rules, run, grade);
    // An agent that was cut short is not blamed for what it had yet to do, but a whole trace settles each call.
    const whole = !traceDoubt && this.#wait !== undefined && !this.#wait.activity;
    const proven = gradeDespite(agentDoubt, rules, run, grade).filter(
      ({ call }) => !whole || call === undefined,
    );
    const atCalls = whole ? grade(rules, run).filter(({ call }) => call !== undefined) : [];
    return [...atCalls, ...proven].filter(({ verdict }) => verdict === "fail");
  }

  #traceDoubt({ spans, loss }: Mailbox): Doubt | undefined {
    const { inbox, source } = this.#harness;
    const unread = source.store?.failure();
    if (unread) return unread;
    if (loss)
      return {
        cause: `Spans were lost: ${loss}.`,
        cure: "Have the agent export valid OTLP, in smaller batches.",
      };
    if (spans.length === 0) return explainSilence(inbox, source.cureForSilence);
    return examine(spans, this.#callerSpanId).gap;
  }

  get #agentDoubt(): Doubt | undefined {
    return this.#reply?.error ?? (this.#interrupted ? INTERRUPTED : undefined);
  }

  #run(): Run {
    const spans = this.#mailbox?.spans ?? [];
    if (this.#built?.spanCount === spans.length) return this.#built.run;
    const run = attemptRun(this.#traceId, spans, this.#exchange.input, this.output, this.#turn !== undefined);
    priceRun(run, this.#harness.prices);
    this.#built = { spanCount: spans.length, run };
    return run;
  }
}
