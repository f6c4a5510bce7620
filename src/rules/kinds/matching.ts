import { z } from "zod";
import { isRecord } from "../../run/values.ts";
import { LACKS, MissingEvidence } from "../evidence.ts";
import { show } from "../expression/values.ts";
import type { History } from "../history.ts";
import type { NextCall } from "../moment.ts";
import type { PastCall } from "../past-call.ts";

export const partialSchema = z.record(z.string(), z.unknown());

/**
 * Whether a value has at least what the pattern has. A number or boolean matches its own text:
 * YAML reads `order_id: 123` as a number, and some trace formats store everything as text.
 */
export function matchesPartly(pattern: unknown, value: unknown): boolean {
  if (Array.isArray(pattern)) {
    return (
      Array.isArray(value) &&
      value.length === pattern.length &&
      pattern.every((item, at) => matchesPartly(item, value[at]))
    );
  }
  if (isRecord(pattern)) {
    return (
      isRecord(value) &&
      Object.entries(pattern).every(
        ([key, inner]) => Object.hasOwn(value, key) && matchesPartly(inner, value[key]),
      )
    );
  }
  if (pattern === null || typeof value === "object") return pattern === value;
  return `${pattern as string}` === `${value as string}`;
}

/** Calls of one tool, or only those with certain arguments. */
export class CallPattern {
  readonly tool: string;
  readonly #args: Record<string, unknown> | undefined;

  constructor(tool: string, args?: Record<string, unknown>) {
    this.tool = tool;
    this.#args = args;
  }

  get label(): string {
    return this.#args ? `${this.tool} with ${show(this.#args)}` : this.tool;
  }

  get mentions(): string[] {
    return [`tool ${this.tool}`, ...Object.keys(this.#args ?? {}).map((name) => `args.${name}`)];
  }

  matches({ tool, args }: NextCall): boolean {
    if (tool !== this.tool) return false;
    if (this.#args && args === undefined) throw new MissingEvidence(LACKS.arguments(tool));
    return !this.#args || matchesPartly(this.#args, args);
  }

  /** The calls that are known to match. */
  callsIn(history: History): readonly PastCall[] {
    const all = history.callsTo(this.tool);
    if (!this.#args) return all;
    const known = history.memo(this, () => ({ read: 0, matching: [] as PastCall[] }));
    for (; known.read < all.length; known.read++) {
      const call = all[known.read]!;
      if (matchesPartly(this.#args, call.begun.args)) known.matching.push(call);
    }
    return known.matching;
  }

  /** Throws if there may be more matching calls than `callsIn` gives. */
  requireAll(history: History): void {
    history.requireAllCalls([this.tool]);
    if (this.#args) for (const call of history.callsTo(this.tool)) this.matches(call.begun);
  }

  /** Throws if more of the matching calls may have succeeded than are known to. */
  requireOutcomes(history: History, { runIsOver }: { runIsOver: boolean }): void {
    this.requireAll(history);
    for (const { outcome, undone } of this.callsIn(history)) {
      if (undone) continue;
      if (outcome?.doubt) throw new MissingEvidence(outcome.doubt);
      if (!outcome && runIsOver) throw new MissingEvidence(LACKS.outcome(this.tool));
    }
  }

  /** Why there is no successful matching call, in a few words. */
  whyNone(history: History): string {
    const last = this.callsIn(history).at(-1);
    if (last)
      return `${this.tool} ${last.undone ? "was rolled back" : last.done ? "failed" : "was still running"}`;
    const other = history.callsTo(this.tool).at(-1);
    return other ? `${this.tool} ran with ${show(other.begun.args)}` : `${this.tool} had not run`;
  }
}
