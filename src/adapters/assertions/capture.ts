import { InputError } from "../../input/input-error.ts";
import type { Run } from "../../run/run.ts";
import type { Span } from "../../run/span.ts";
import { listOf } from "../../testing/reporters/explain.ts";
import type { Doubt } from "../../testing/result.ts";
import { examine } from "../../testing/spans/evidence.ts";
import { Malformed, SPAN_KINDS } from "../../traces/containers/fields.ts";
import { runOfTranscript } from "../../traces/containers/transcript.ts";
import { readRuns } from "../../traces/read-runs.ts";
import { runFromSpans as runOfTrace } from "../../traces/run-from-spans.ts";

type HrTime = readonly [seconds: number, nanoseconds: number];

/** What is read of the OpenTelemetry SDK's `ReadableSpan`, in versions 1 and 2. */
interface SdkSpan {
  name: string;
  kind: number;
  spanContext(): { traceId: string; spanId: string };
  parentSpanContext?: { spanId: string; isRemote?: boolean | undefined } | undefined;
  parentSpanId?: string | undefined;
  startTime: HrTime;
  endTime: HrTime;
  status: { code: number; message?: string | undefined };
  attributes: Record<string, unknown>;
  events: readonly { name: string; time: HrTime; attributes?: Record<string, unknown> | undefined }[];
  resource: { attributes: Record<string, unknown> };
}

interface Choice {
  /** Which run to take where there are several: a trace's id, or a transcript's. */
  id?: string | undefined;
}

const ERROR_STATUS = 2;

/** The run in an `InMemorySpanExporter`'s `getFinishedSpans()`. */
export function runFromSpans(spans: readonly SdkSpan[], { id }: Choice = {}): Run {
  if (
    !Array.isArray(spans) ||
    !spans.every((span: Partial<SdkSpan>) => typeof span?.spanContext === "function")
  )
    throw new InputError(
      "runFromSpans takes a list of the SDK's spans, such as exporter.getFinishedSpans().",
    );
  const all: readonly SdkSpan[] = spans;
  const ids = [...new Set(all.map((span) => span.spanContext().traceId))];
  if (id === undefined && ids.length > 1) {
    const cure = "Reset the exporter between tests, run the agent inside one span, or pass { id }.";
    throw new InputError(`The spans are of ${ids.length} traces (${listOf(ids, 3)}). ${cure}`);
  }
  const traceId = id ?? ids[0] ?? "";
  const own = all.filter((span) => span.spanContext().traceId === traceId);
  // Any other absent parent is a span that has not ended yet.
  const caller = own.find((span) => span.parentSpanContext?.isRemote)?.parentSpanContext?.spanId;
  const read = own.map(spanOf);
  const silence = {
    cause: "The exporter holds no span of this run.",
    cure: "Register the tracer provider before the agent runs, and await its forceFlush() after.",
  };
  return despite(read.length === 0 ? silence : examine(read, caller ?? "").gap, runOfTrace(traceId, read));
}

/** The run, with nothing able to pass if there is a doubt. */
export function despite(doubt: Doubt | undefined, run: Run): Run {
  return doubt ? { ...run, gaps: [{ ...doubt, missing: "spans" }] } : run;
}

function spanOf(span: SdkSpan): Span {
  const nanoseconds = ([seconds, rest]: HrTime): bigint =>
    BigInt(seconds) * 1_000_000_000n + BigInt(Math.round(rest));
  const { traceId, spanId } = span.spanContext();
  return {
    traceId,
    spanId,
    parentId: span.parentSpanContext?.spanId ?? span.parentSpanId,
    name: span.name,
    kind: SPAN_KINDS[span.kind] ?? "internal",
    startNs: nanoseconds(span.startTime),
    endNs: nanoseconds(span.endTime),
    failed: span.status.code === ERROR_STATUS,
    statusMessage: span.status.message,
    attributes: { ...span.attributes },
    events: span.events.map(({ name, time, attributes }) => ({
      name,
      timeNs: nanoseconds(time),
      attributes: { ...attributes },
    })),
    resource: { ...span.resource.attributes },
  };
}

/** The run in a list of messages in OpenAI's chat format. */
export function runFromMessages(messages: readonly object[]): Run {
  try {
    return runOfTranscript({ messages: structuredClone(messages) }, "messages");
  } catch (error) {
    throw error instanceof Malformed ? new InputError(error.message) : error;
  }
}

/** The run in a file of any format that `spanwarden check` reads. */
export async function runFromFile(file: string, { id }: Choice = {}): Promise<Run> {
  const ids: string[] = [];
  let found: Run | undefined;
  for await (const run of readRuns([file])) {
    if (run.id === id) return run;
    found = run;
    ids.push(run.id);
  }
  if (found && id === undefined && ids.length === 1) return found;
  const problem = id === undefined ? `holds ${ids.length} runs` : `has no run "${id}"`;
  throw new InputError([
    { place: { file }, message: `${problem}. Pass { id } with one of ${listOf(ids, 3)}.` },
  ]);
}
