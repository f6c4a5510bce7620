import { randomBytes } from "node:crypto";
import { VERSION } from "../../settings/version.ts";
import { openTelemetry, type Telemetry } from "../../telemetry/telemetry.ts";
import type { ReporterChoice } from "../reporters/report.ts";
import type { Reporter } from "../reporters/reporter.ts";

/** One `test.result` span for each attempt. Findings' messages may quote arguments, so only rule ids go. */
function reporterFor(telemetry: Telemetry): Reporter {
  // A trace of their own, so that no later grading takes them for the agent's work.
  const suite = { traceId: randomBytes(16).toString("hex"), spanId: randomBytes(8).toString("hex") };
  const start = Date.now();
  return {
    onResult({ name, tags, ...result }) {
      for (const { verdict, findings, traceId, outline, durationMs = 0 } of result.attempts ?? [result]) {
        const spanId = outline?.find((row) => row.spanId)?.spanId;
        telemetry.span({
          name: "test.result",
          traceId: suite.traceId,
          parentId: suite.spanId,
          start,
          end: start + durationMs,
          error: verdict === "fail" ? "The scenario failed." : undefined,
          link: traceId && spanId ? { traceId, spanId } : undefined,
          attributes: {
            "test.case.name": name,
            "test.case.result.status": verdict,
            "test.passed": verdict === "pass" ? 1 : 0,
            "test.rules": [...new Set(findings.map(({ rule }) => rule))],
            "test.tags": tags,
            "test.trace_id": traceId,
          },
        });
      }
    },
    async onEnd({ total, passed, failed, inconclusive }) {
      const attributes = {
        "test.suite.total": total,
        "test.suite.passed": passed,
        "test.suite.failed": failed,
        "test.suite.inconclusive": inconclusive,
        "vcs.ref.head.revision": process.env.GITHUB_SHA,
      };
      telemetry.span({ name: "test.suite", ...suite, start, end: Date.now(), attributes });
      await telemetry.close();
    },
  };
}

/** It sends nothing unless an OTLP endpoint is set. */
export const RESULTS_TO_SIGNOZ: ReporterChoice = {
  name: "signoz",
  file: undefined,
  document: false,
  async load() {
    const telemetry = await openTelemetry(VERSION);
    return { createReporter: () => (telemetry ? reporterFor(telemetry) : {}) };
  },
};
