import { randomUUID } from "node:crypto";
import { type Finding, verdictOf } from "../rules/finding.ts";
import { gradeRun } from "../rules/grade.ts";
import type { Run } from "../run/run.ts";
import type { Agent, Reply } from "./agents/agent.ts";
import { gradeOutput } from "./grade-output.ts";
import type { Judge } from "./judge.ts";
import { attemptRun, type Material } from "./material.ts";
import { outlineOf } from "./outline.ts";
import { type Doubt, inconclusive, type Outcome } from "./result.ts";
import type { Scenario } from "./scenarios/load.ts";
import { excerpt } from "./secrets.ts";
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
}

const KEPT_REPLY_LENGTH = 10_000;
/** For spans that were on their way when the agent failed. */
const IN_FLIGHT_MS = 200;

const INTERRUPTED: Doubt = { cause: "Interrupted before this scenario had finished.", cure: "Run it again." };
const SHARED_TRACE: Doubt = {
  cause: "The agent gave one trace id to several attempts, so their spans cannot be told apart.",
  cure: "Have it start a new trace for each request, or continue the one in traceparent.",
};
const NOT_AWAITED: Doubt = {
  cause: "The scenario had no trace rules, so its spans were not waited for.",
  cure: "Run it again with a trace rule.",
};
const ONLY_SKIPPED: Doubt = {
  cause: "Nothing was checked: this scenario has only judge checks, and they were skipped.",
  cure: "Leave out --no-judge, or add another assertion.",
};

const randomHex = (): string => randomUUID().replaceAll("-", "");

/** One question to the agent, and all that is known so far of what it did. */
export class Attempt {
  readonly #scenario: Scenario;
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

  constructor(scenario: Scenario, harness: Harness, onChange: () => void) {
    this.#scenario = scenario;
    this.#harness = harness;
    this.#onChange = onChange;
  }

  /** What it is waiting for; nothing once its outcome stands. */
  get activity(): string | undefined {
    if (this.#interrupted) return undefined;
    if (!this.#reply) return "waiting for the reply";
    return this.#wait?.activity ?? (this.#outputFindings ? undefined : "checking the reply");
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
    const { input, rules } = this.#scenario;
    const reply = await agent.ask({ input, traceId: this.#traceId, traceparent, signal: asking.signal });
    clearTimeout(timer);
    this.#asking = undefined;
    if (this.#interrupted) return;
    this.#durationMs = Math.round(performance.now() - began);
    this.#reply = reply;
    if (reply.traceId && reply.traceId !== this.#traceId) {
      this.#traceId = reply.traceId;
      this.#mailbox = inbox.claim(reply.traceId, review);
    }
    if (rules.rules.length > 0) {
      const wait = (this.#wait = this.#waitForTrace(reply));
      this.#harness.source.store?.watch(this.#traceId, () => wait.activity !== undefined);
    }
    void Promise.resolve(
      reply.output === undefined
        ? []
        : gradeOutput(this.#scenario, reply.output, judge && this.#keepingReasons(judge)),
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
    const { rules, outputChecks } = this.#scenario;
    const run = this.#run();
    const agentDoubt = this.#agentDoubt;
    const findings = agentDoubt
      ? [inconclusive(this.#reply?.error ? "agent" : "interrupted", agentDoubt)]
      : [];
    if (rules.rules.length > 0) findings.push(...this.#traceFindings(run, agentDoubt, looseCalls));
    findings.push(...(this.#outputFindings ?? []));

    const skipped = this.#harness.judge ? [] : outputChecks.filter((check) => "criterion" in check);
    if (rules.rules.length === 0 && skipped.length === outputChecks.length) {
      findings.push(inconclusive("judge", ONLY_SKIPPED));
    }
    const output = this.#output;
    const note = this.#interrupted ? undefined : this.#wait?.note;
    const traced = (this.#mailbox?.spans.length ?? 0) > 0;
    const outcome: Outcome = {
      verdict: verdictOf(findings),
      findings,
      skipped: skipped.length > 0 ? skipped.map(({ expected }) => `judge: ${expected}`) : undefined,
      notes: note ? [note] : undefined,
      traceId: traced ? this.#mailbox!.spans[0]!.traceId : undefined,
      reply: output && excerpt(output, KEPT_REPLY_LENGTH),
      durationMs: this.#durationMs,
      outline: traced ? outlineOf(run, findings) : undefined,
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
    return { run, input: this.#scenario.input, reply: this.#output, doubt, judgements: this.#judgements };
  }

  #keepingReasons(judge: Judge): Judge {
    return async (question) => {
      const judgement = await judge(question);
      this.#judgements.push({ criterion: question.criterion, ...judgement });
      return judgement;
    };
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
    const { rules } = this.#scenario;
    const grade = this.#harness.source.store?.grade ?? gradeRun;
    const gradeDespite = ({ cause, cure }: Doubt): Finding[] =>
      grade(rules, { ...run, gaps: [{ missing: "spans", cause, cure }] });
    const traceDoubt = this.#traceDoubt(this.#mailbox) ?? explainLooseCall(run, looseCalls);
    if (!agentDoubt) return traceDoubt ? gradeDespite(traceDoubt) : grade(rules, run);
    // An agent that was cut short is not blamed for what it had yet to do, but a whole trace settles each call.
    const whole = !traceDoubt && this.#wait !== undefined && !this.#wait.activity;
    const proven = gradeDespite(agentDoubt).filter(({ call }) => !whole || call === undefined);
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

  get #output(): string | undefined {
    const output = this.#reply?.output;
    return typeof output === "string" ? output : undefined;
  }

  #run(): Run {
    const spans = this.#mailbox?.spans ?? [];
    if (this.#built?.spanCount === spans.length) return this.#built.run;
    const run = attemptRun(this.#traceId, spans, this.#scenario.input, this.#output);
    this.#built = { spanCount: spans.length, run };
    return run;
  }
}
