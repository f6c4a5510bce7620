import type { Finding } from "../../rules/finding.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import type { Doubt, Outcome } from "../result.ts";

/** A backend that keeps spans, and has to be asked for them. */
export interface SpanStore {
  /** How long it may hold a span before a query returns it. */
  lagMs: number;
  /** Fetches this trace while it is awaited, and once more when the source closes. */
  watch(traceId: string, isAwaited: () => boolean): void;
  /** Why it cannot be read just now. */
  failure(): Doubt | undefined;
  /** Grades a run, allowing for what storage has blurred. */
  grade: (rules: RuleSet, run: Run) => Finding[];
  linkTo(outcome: Outcome): string | undefined;
}

/** Where the agent's spans come from. A source is opened with the inbox that it feeds. */
export interface SpanSource {
  /** The `OTEL_*` variables that point one attempt of a command at this source. */
  exportVariables(traceId: string): Record<string, string>;
  /** Only the commands that we start know how to reach it, so little can follow once one has exited. */
  isPrivate: boolean;
  /** What to do when nothing arrived. */
  cureForSilence: string;
  store?: SpanStore;
  close(): Promise<void>;
}
