import type { Output, Reporter } from "./reporter.ts";
import { unicodeEscape, UNPRINTABLE } from "./text.ts";

const FLUSH_LENGTH = 64 * 1024;

/** The same value, with nothing in its text that a terminal or a CI runner would act on. */
export function inertJson(value: unknown): string {
  return JSON.stringify(value)
    .replace(UNPRINTABLE, unicodeEscape)
    .replace(/##(vso)?\[/g, "##$1\\u005b");
}

/** One JSON document, written as the results come, a result to a line. */
export function createReporter(output: Output): Reporter {
  let pending = '{"results":[';
  let separator = "\n";
  return {
    onResult(result) {
      pending += separator + inertJson(result);
      separator = ",\n";
      if (pending.length < FLUSH_LENGTH) return;
      output.write(pending);
      pending = "";
    },
    onEnd(summary) {
      output.write(`${pending}\n],"summary":${JSON.stringify(summary)}}\n`);
    },
  };
}
