import { randomBytes } from "node:crypto";
import type { Run } from "../../run/run.ts";
import { SDK_SETTINGS } from "../../testing/agents/command-agent.ts";
import {
  examine,
  explainLooseCall,
  explainSilence,
  lacksTopSpan,
  looseCallsIn,
} from "../../testing/spans/evidence.ts";
import { Inbox } from "../../testing/spans/inbox.ts";
import { EXPORT_INTERVAL_MS, type Readiness, TraceWait } from "../../testing/spans/trace-wait.ts";
import { runFromSpans } from "../../traces/run-from-spans.ts";
import { despite } from "./capture.ts";

export interface Recording {
  /** For an agent that you start: `TRACEPARENT` and the `OTEL_*` variables that lead to the receiver. */
  env: Record<string, string>;
  /** For an agent that is running: send this as the request's `traceparent` header. */
  traceparent: string;
}

export interface RecordOptions {
  /** The port that a running agent exports to. The default is a free one. */
  port?: number | undefined;
  /** Seconds to wait for the rest of the trace once the work is done. */
  timeout?: number | undefined;
  /** Seconds to wait for more spans once the trace looks complete. */
  settle?: number | undefined;
}

/** Receives OTLP while the work runs, and then until its trace is complete. */
export async function recordRun(
  work: (recording: Recording) => unknown,
  { port, timeout = EXPORT_INTERVAL_MS / 1000, settle }: RecordOptions = {},
): Promise<Run> {
  const { openReceiverSource } = await import("../../testing/spans/receiver-source.ts");
  const [traceId, callerSpanId] = [randomBytes(16).toString("hex"), randomBytes(8).toString("hex")];
  const traceparent = `00-${traceId}-${callerSpanId}-01`;
  const inbox = new Inbox();
  let wait: TraceWait | undefined;
  const mailbox = inbox.claim(traceId, () => wait?.review());
  const { spans } = mailbox;
  const inspect = (): Readiness => {
    const { gap, mayGrow } = examine(spans, callerSpanId);
    if (gap || spans.length === 0) return { complete: false };
    const unenclosed = lacksTopSpan(runFromSpans(traceId, spans), callerSpanId);
    return { complete: true, mayGrow: unenclosed ? "no one span encloses the agent's work" : mayGrow };
  };

  const choice = { otlpPort: port, otlpGrpcPort: undefined, startsAgent: port === undefined, needed: true };
  const source = await openReceiverSource(inbox, choice);
  try {
    await work({
      env: { ...SDK_SETTINGS, ...source.exportVariables(traceId), TRACEPARENT: traceparent },
      traceparent,
    });
    await new Promise<void>((resolve) => {
      wait = new TraceWait({
        patienceMs: timeout * 1000,
        settleMs: settle === undefined ? undefined : settle * 1000,
        lagMs: 0,
        exited: false,
        inspect,
        onChange: () => wait!.activity ?? resolve(),
      });
    });
  } finally {
    wait?.stop();
    await source.close();
  }
  const run = runFromSpans(traceId, spans);
  const cure = `Have the agent export over OTLP, ${port === undefined ? "with the variables in env" : `to port ${port}`}, within the timeout.`;
  if (mailbox.loss) return despite({ cause: `Spans were lost: ${mailbox.loss}.`, cure }, run);
  if (spans.length === 0) return despite(explainSilence(inbox, cure), run);
  return despite(examine(spans, callerSpanId).gap ?? explainLooseCall(run, looseCallsIn(inbox)), run);
}
