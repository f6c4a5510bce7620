// The spans, metrics and log records of one append. They leave at once, so they can be counted mid-run.
import type { Attributes } from "@opentelemetry/api";
import { type Finding, highestScore } from "../../rules/finding.ts";
import type { Metric, SpanRecord, Telemetry } from "../../telemetry/telemetry.ts";
import type { CallDecided, CallEnded, GuardEvent, Settlement } from "../events.ts";
import type { Checkpoint, GuardedCall } from "../records.ts";
import type { Signature } from "../requests.ts";
import type { RunState } from "../run-state.ts";
import { content, recoveryAction, runAttributes, severityOf } from "./telemetry-attributes.ts";

const VIOLATION_SCORE = 40;

function metric(name: string, unit: string, description: string): Metric {
  return { name: `spanwarden.${name}`, unit, description };
}

const DECISIONS = metric("decisions", "{decision}", "Calls evaluated");
const VIOLATIONS = metric("violations", "{finding}", "Findings that score 40 or more");
const RECOVERIES = metric("recoveries", "{rollback}", "Rollbacks");
const RUNS = metric("runs", "{run}", "Runs that ended");
const STEP_DURATION = metric("step.duration", "s", "From an allow to the call's outcome");
const APPROVAL_WAIT = metric("approval.wait", "s", "From a pause to its answer");
const RECOVERY_DURATION = metric("recovery.duration", "s", "From a rollback to the run's next progress");

function rulesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.map(({ rule }) => rule))];
}

function callAttributes({ callId, tool, decided }: GuardedCall): Attributes {
  return { "spanwarden.tool": tool, "call.id": callId, "call.effect": decided.effect, step: decided.step };
}

export class EntryReport {
  readonly #telemetry: Telemetry;
  /** As the whole append left it. */
  readonly #state: RunState;
  readonly #at: number;
  readonly #shared: boolean;
  readonly #agent: Attributes;

  constructor(telemetry: Telemetry, state: RunState, at: number, shareContent: boolean) {
    this.#telemetry = telemetry;
    this.#state = state;
    this.#at = at;
    this.#shared = shareContent;
    this.#agent = { "agent.name": state.started.agent };
  }

  send(events: readonly GuardEvent[]): void {
    for (const event of events) this.#report(event);
  }

  #report(event: GuardEvent): void {
    const { calls, undos, status } = this.#state;
    switch (event.type) {
      case "call_decided":
        return this.#evaluation(calls.get(event.callId)!, event);
      case "call_ended":
        return this.#outcome(calls.get(event.callId)!, event);
      case "outcome_unknown":
        return this.#step(calls.get(event.callId)!, "unknown", event.reason);
      case "approval_settled":
        return this.#approval(event);
      case "rolled_back":
        return this.#restoration(event.undone.length);
      case "undo_ended": {
        const attributes = { "spanwarden.tool": undos.get(event.callId)!.tool, "call.id": event.callId };
        return void this.#span("executor.undo", attributes, {
          error: event.ok ? undefined : "The undo failed.",
        });
      }
      case "run_recovered":
        return this.#telemetry.measure(RECOVERY_DURATION, this.#agent, event.durationMs / 1000);
      case "run_finished":
        this.#violation("The run", event.findings, {}, this.#state.started.trace.spanId);
        if (status === "completed") this.#telemetry.count(RUNS, { ...this.#agent, "run.status": status });
        return;
      case "run_stopped":
        return this.#telemetry.count(RUNS, { ...this.#agent, "run.status": status });
      default:
        return;
    }
  }

  #span(name: string, attributes: Attributes, more?: Partial<SpanRecord>): string {
    const { traceId, spanId: parentId } = this.#state.started.trace;
    const place = { traceId, parentId, start: this.#at, end: this.#at };
    return this.#telemetry.span({
      name,
      ...place,
      attributes: { ...runAttributes(this.#state), ...attributes },
      ...more,
    });
  }

  #evaluation(call: GuardedCall, { decision, shadow, signoz, explanation, ...decided }: CallDecided): void {
    // What the pause showed was counted then, so the evaluation that releases the call leaves it out.
    const asked = decision === "allow" ? call.approval?.subject : undefined;
    const waived = asked && "shown" in asked ? rulesOf(asked.shown.findings) : undefined;
    const findings = decided.findings.filter(({ rule }) => !waived?.includes(rule));
    const score = highestScore(findings);
    const labels = { "spanwarden.tool": call.tool, "policy.decision": decision, "policy.shadow": shadow };
    const attributes = {
      ...callAttributes(call),
      ...labels,
      "policy.score": score,
      "policy.rules": rulesOf(findings),
      "policy.violation": score >= VIOLATION_SCORE,
      "policy.waived": waived,
      "policy.signoz": signoz,
      ...content(this.#shared, { "call.args": call.args, "policy.explanation": explanation }),
    };
    const spanId = this.#span("policy.evaluation", attributes, { end: Date.now() });
    this.#telemetry.count(DECISIONS, { ...this.#agent, ...labels });
    this.#violation(call.tool, findings, attributes, spanId);
    if (call.barrier) this.#checkpoint(call.barrier);
  }

  #violation(subject: string, findings: readonly Finding[], attributes: Attributes, spanId: string): void {
    const serious = findings.filter(({ score }) => score >= VIOLATION_SCORE);
    if (serious.length === 0) return;
    const [score, rules] = [highestScore(serious), rulesOf(serious)];
    const severity = severityOf(score);
    for (const rule of rules) this.#telemetry.count(VIOLATIONS, { ...this.#agent, "policy.rule": rule });
    this.#telemetry.log({
      name: "policy.violation",
      at: this.#at,
      severity: severity === "medium" ? "WARN" : "ERROR",
      body: `${subject} scored ${score} on ${rules.join(", ")}.`,
      traceId: this.#state.started.trace.traceId,
      spanId,
      attributes: {
        ...runAttributes(this.#state),
        ...attributes,
        "policy.score": score,
        "policy.rules": rules,
        severity,
        ...content(this.#shared, { "policy.messages": serious.map(({ message }) => message) }),
      },
    });
  }

  #outcome(call: GuardedCall, { ok, doubt, result, settled }: CallEnded): void {
    const outcome = doubt ? "unknown" : ok ? "succeeded" : "failed";
    // A call has one `executor.step`, which an unknown outcome has already sent.
    if (call.lost === undefined) this.#step(call, outcome, result);
    if (call.lost !== undefined || settled)
      this.#span("outcome.settled", {
        ...callAttributes(call),
        "call.outcome": outcome,
        ...this.#signed(settled),
      });
    if (call.checkpoint) this.#checkpoint(call.checkpoint);
  }

  #step(call: GuardedCall, outcome: "succeeded" | "failed" | "unknown", result: unknown): void {
    const start = call.allowedAt!;
    const labels = { "spanwarden.tool": call.tool, "call.outcome": outcome };
    const error = { succeeded: undefined, failed: "The call failed.", unknown: "The outcome is unknown." }[
      outcome
    ];
    const shown = content(this.#shared, { "call.args": call.args, "call.result": result });
    this.#span("executor.step", { ...callAttributes(call), ...labels, ...shown }, { start, error });
    this.#telemetry.measure(STEP_DURATION, { ...this.#agent, ...labels }, (this.#at - start) / 1000);
  }

  #checkpoint({ id, kind, call }: Checkpoint): void {
    this.#span("checkpoint.created", {
      ...callAttributes(call!),
      "checkpoint.id": id,
      "checkpoint.kind": kind,
    });
  }

  #approval({
    approvalId,
    verdict,
    ...signature
  }: { approvalId: string; verdict: Settlement } & Signature): void {
    const { askedAt, subject } = this.#state.approvals.get(approvalId)!;
    const labels = { "approval.kind": "call" in subject ? "call" : "plan", "approval.verdict": verdict };
    const about = { ...("call" in subject && callAttributes(subject.call)), "approval.id": approvalId };
    this.#span("approval.wait", { ...about, ...labels, ...this.#signed(signature) }, { start: askedAt });
    this.#telemetry.measure(APPROVAL_WAIT, { ...this.#agent, ...labels }, (this.#at - askedAt) / 1000);
  }

  #restoration(undone: number): void {
    const recovery = this.#state.recoveries.at(-1)!;
    const labels = { "recovery.action": recoveryAction(recovery) };
    this.#span("checkpoint.restored", {
      ...(recovery.cause && callAttributes(recovery.cause)),
      ...labels,
      "checkpoint.id": recovery.checkpoint.id,
      "recovery.undone": undone,
      ...this.#signed(recovery.operator),
    });
    this.#telemetry.count(RECOVERIES, { ...this.#agent, ...labels });
  }

  #signed(signature: Signature | undefined): Attributes {
    return content(this.#shared, { "operator.name": signature?.by, "operator.note": signature?.note });
  }
}
