import { addTo, compare } from "../run/lists.ts";
import type { Span } from "../run/span.ts";
import { canonicalJson, isRecord } from "../run/values.ts";
import { applyDetachedRefusals } from "./detached-refusals.ts";
import { decisionOn, isGuardedExecution, refusedByProxy, toolDecidedOn } from "./dialects/guard.ts";
import type { ToolReading } from "./dialects/reading.ts";
import { filledFrom, isTool, type Known, type ReadSpans } from "./read-spans.ts";
import { type Likeness, withoutTwins } from "./twins.ts";

/** One call of a tool, however many spans wrap it. */
export interface Execution {
  /** The span that gives it its place and times. */
  known: Known;
  reading: ToolReading;
  /** The name that the model knows it by, which may have a server's name in front. */
  offeredAs: string | undefined;
  /** `undefined` when no guard had a say. */
  allowed: boolean | undefined;
  /** `allowed` was read from the result, which with retries is only the last attempt's. */
  byResult?: boolean | undefined;
  /** More than one span tells of it. */
  wrapped?: boolean;
}

export interface Executions {
  executions: Execution[];
  /** The guard's decisions on calls that no span wraps. */
  unwrapped: { tool: string | undefined; allowed: boolean }[];
}

/** Passing more than this up a deep chain of wrappers would take quadratic time. */
const MAX_RETRIES = 32;

export function executionsIn({ known, nearest }: ReadSpans, spans: readonly Span[]): Executions {
  const markers = new Map<Known, Span>();
  const unowned: Span[] = [];
  for (const span of spans) {
    const decision = decisionOn(span);
    if (decision === undefined) continue;
    const near = nearest.get(span);
    const owner = near && (isTool(near) ? near : near.tool);
    if (owner?.span === span) continue;
    const tool = toolDecidedOn(span);
    // A sub-agent is not refused because one of its own calls was.
    if (owner && (!tool || !owner.reading.name || endsWithName(owner.reading.name, tool))) {
      if (span.startNs >= (markers.get(owner)?.startNs ?? 0n)) markers.set(owner, span);
    } else unowned.push(span);
  }

  const executions: Execution[] = [];
  const nested = new Map<Known, Execution[]>();
  for (const entry of known.filter(isTool).reverse()) {
    const outer = executionOf(entry, markers.get(entry));
    const repeats: Execution[] = [];
    for (const inner of nested.get(entry) ?? [])
      (isSameCall(outer, inner) ? repeats : executions).push(inner);
    const attempts = attemptsAmong(repeats);
    const found =
      attempts.length > 0 ? attempts.map((inner) => wrapped(inner, outer, attempts.length)) : [outer];
    // With an agent in between, a tool of the same name is a further call.
    const wrapper = entry.owner === entry.tool && found.length <= MAX_RETRIES ? entry.tool : undefined;
    for (const execution of found) {
      if (wrapper) addTo(nested, wrapper, execution);
      else executions.push(execution);
    }
  }
  const unwrapped = applyDetachedRefusals(executions, unowned).map((span) => ({
    tool: toolDecidedOn(span),
    allowed: decisionOn(span) === "allow",
  }));
  const distinct = withoutTwins(
    withoutEchoes(executions),
    (call) => call.known.span,
    likeness,
    (kept, twin) => {
      filledFrom(kept.reading, twin.reading);
      kept.allowed ??= twin.allowed;
    },
  );
  return { executions: distinct, unwrapped };
}

function likeness(first: Execution, second: Execution): Likeness {
  const [a, b] = [first.reading, second.reading];
  if (a.name !== b.name || first.known.tool?.reading.name !== second.known.tool?.reading.name)
    return "different";
  // The guard decides once on each call.
  if (first.allowed !== undefined && second.allowed !== undefined) return "different";
  if (a.callId && b.callId) return a.callId === b.callId ? "same" : "different";
  const recorded = isRecord(a.args) && isRecord(b.args);
  return recorded && canonicalJson(a.args) !== canonicalJson(b.args) ? "different" : "unsure";
}

/** The guard's clock and the agent's each round to milliseconds. */
const CLOCK_SLACK_NS = 2_000_000n;

/** The guard's span of a call may hang under the guard's own root, beside the framework's span of that call. */
function withoutEchoes(executions: Execution[]): Execution[] {
  const isStep = ({ known }: Execution): boolean => isGuardedExecution(known.span);
  if (!executions.some(isStep)) return executions;
  const latestFirst = executions.toSorted((a, b) => compare(b.known.span.startNs, a.known.span.startNs));
  const own = new Map<string | undefined, Execution[]>();
  for (const call of latestFirst)
    if (!isStep(call) && call.allowed !== false) addTo(own, call.reading.name, call);
  const echoes = new Set<Execution>();
  for (const step of latestFirst.filter(isStep).reverse()) {
    // A step under its framework's span has been joined with it already.
    if (step.wrapped) continue;
    const { startNs, endNs } = step.known.span;
    const calls = own.get(step.reading.name) ?? [];
    while (calls.length > 0 && calls.at(-1)!.known.span.endNs + CLOCK_SLACK_NS < startNs) calls.pop();
    if (calls.length === 0 || calls.at(-1)!.known.span.startNs > endNs + CLOCK_SLACK_NS) continue;
    filledFrom(calls.pop()!.reading, step.reading);
    echoes.add(step);
  }
  return executions.filter((execution) => !echoes.has(execution));
}

function executionOf(known: Known<ToolReading>, lastMarker: Span | undefined): Execution {
  const { span, reading } = known;
  reading.failed ||= span.failed || "error.type" in span.attributes;
  const own = decisionOn(span);
  // A pause is the only decision that a later one replaces.
  const decision = lastMarker && (own === undefined || own === "pause") ? decisionOn(lastMarker) : own;
  let allowed = decision === undefined ? undefined : decision === "allow";
  if (isGuardedExecution(span)) allowed ??= true;
  // An `allow` from a guard inside the agent only let the call go as far as the proxy.
  const refused = refusedByProxy(span, reading);
  if (refused !== undefined && endsWithName(reading.name ?? refused, refused))
    return { known, reading, offeredAs: reading.name, allowed: false, byResult: true };
  return { known, reading, offeredAs: reading.name, allowed: reading.declined ? false : allowed };
}

function endsWithName(prefixed: string, name: string): boolean {
  return prefixed === name || (prefixed.endsWith(name) && /[_\-.:/]/.test(prefixed.at(-name.length - 1)!));
}

function isSameCall(
  { reading: outer, known }: Execution,
  { reading: inner, known: { span } }: Execution,
): boolean {
  if (outer.name === undefined || inner.name === undefined) return true;
  if (outer.name !== inner.name) {
    return (inner.mcp === true || outer.name.startsWith("mcp__")) && endsWithName(outer.name, inner.name);
  }
  // One instrumentation that records a tool inside itself, with another id or arguments, saw recursion.
  if (span.name !== known.span.name) return true;
  if (outer.callId && inner.callId) return outer.callId === inner.callId;
  return (
    outer.args === undefined ||
    inner.args === undefined ||
    canonicalJson(outer.args) === canonicalJson(inner.args)
  );
}

/** Like spans side by side under one wrapper are retries, and each ran. Unlike ones tell of the same attempt. */
function attemptsAmong(repeats: Execution[]): Execution[] {
  if (repeats.length <= 1) return repeats;
  const bySpanName = new Map<string, Execution[]>();
  for (const repeat of repeats) addTo(bySpanName, repeat.known.span.name, repeat);
  return [...bySpanName.values()].reduce((most, like) => (like.length > most.length ? like : most));
}

function wrapped(inner: Execution, outer: Execution, attempts: number): Execution {
  const alone = attempts === 1;
  // With retries, the wrapper's outcome is only the last attempt's.
  const failedTry = !alone && inner.reading.failed;
  const reading = filledFrom(
    {
      ...outer.reading,
      name: inner.reading.name,
      failed: alone && outer.reading.failed,
      result: failedTry ? undefined : outer.reading.result,
    },
    inner.reading,
  );
  reading.name ??= outer.reading.name;
  return {
    // The wrapper shares a clock with the other calls, but it also spans the wait for an approval.
    known: alone && !isGuardedExecution(inner.known.span) ? outer.known : inner.known,
    reading,
    offeredAs: outer.offeredAs ?? inner.offeredAs,
    allowed: inner.allowed ?? (alone || !outer.byResult ? outer.allowed : undefined),
    wrapped: true,
  };
}
