import type { Run } from "../../run/run.ts";
import type { Span } from "../../run/span.ts";
import { isRecord } from "../../run/values.ts";
import { spanOfConsole } from "./console.ts";
import { spansOfJaeger } from "./jaeger.ts";
import { spansOfOtlp } from "./otlp-json.ts";
import { runOfTranscript } from "./transcript.ts";
import { spanOfZipkin } from "./zipkin.ts";

/** What one JSON document of a file holds. */
export interface Contents {
  spans: Span[];
  runs: Run[];
  /** Logs or metrics. */
  otherSignals: boolean;
  /** A console exporter's output, between which a program prints what it likes. */
  printed: boolean;
  unknown: boolean;
}

/** Lists, and the keys under which the query APIs of Jaeger and Tempo answer, nest no deeper than this. */
const MAX_WRAPPING = 3;

/** Tells a document's format by its fields. `place` names a transcript that has no id. */
export function contentsOf(document: unknown, place: string): Contents {
  const contents: Contents = { spans: [], runs: [], otherSignals: false, printed: false, unknown: false };
  const add = (value: unknown, depth: number): void => {
    if (Array.isArray(value) && depth < MAX_WRAPPING) return value.forEach((item) => add(item, depth + 1));
    if (!isRecord(value)) return void (contents.unknown = true);
    if ("messages" in value) {
      return void contents.runs.push(
        runOfTranscript(value, depth === 0 ? place : `${place}[${contents.runs.length}]`),
      );
    }
    const printed = spanOfConsole(value);
    if (printed) contents.printed = true;
    const single = printed ?? spanOfZipkin(value);
    const spans = single ? [single] : (spansOfOtlp(value) ?? spansOfJaeger(value));
    const wrapped = value.data ?? value.trace ?? value.result;
    if (spans) for (const span of spans) contents.spans.push(span);
    else if (wrapped && depth < MAX_WRAPPING) add(wrapped, depth + 1);
    else if (Object.keys(value).every((key) => /^resource_?(?:logs|metrics)$/i.test(key)))
      contents.otherSignals = true;
    else contents.unknown = true;
  };
  add(document, 0);
  return contents;
}
