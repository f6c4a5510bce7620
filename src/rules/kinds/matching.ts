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

interface Matches {
  read: number;
  all: PastCall[];
  /** Those not yet found to have failed or been undone. */
  hopeful: PastCall[];
  /** Some call's arguments were not recorded. */
  unreadable: boolean;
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

  /** Reads each call once, so that asking again costs the same at any length of run. */
  #known(history: History): Matches {
    const known = history.memo(this.#args ? this : `calls of ${this.tool}`, (): Matches => ({
      read: 0,
      all: [],
      hopeful: [],
      unreadable: false,
    }));
    const calls = history.callsTo(this.tool);
    for (; known.read < calls.length; known.read++) {
      const call = calls[known.read]!;
      if (this.#args && call.begun.args === undefined) known.unreadable = true;
      else if (this.matches(call.begun)) {
        known.all.push(call);
        known.hopeful.push(call);
      }
    }
    return known;
  }

  /** The calls that are known to match. */
  callsIn(history: History): readonly PastCall[] {
    return this.#args ? this.#known(history).all : history.callsTo(this.tool);
  }

  hasSucceeded(history: History): boolean {
    const known = this.#known(history);
    if (known.hopeful[0]?.succeeded) return true;
    known.hopeful = known.hopeful.filter(
      ({ undone, outcome }) => !undone && (!outcome || outcome.ok || outcome.doubt),
    );
    return known.hopeful.some((call) => call.succeeded);
  }

  /** Throws if there may be more matching calls than `callsIn` gives. */
  requireAll(history: History): void {
    history.requireAllCalls([this.tool]);
    if (this.#args && this.#known(history).unreadable) throw new MissingEvidence(LACKS.arguments(this.tool));
  }

  /** Throws if more of the matching calls may have succeeded than are known to. */
  requireOutcomes(history: History, { runIsOver }: { runIsOver: boolean }): void {
    this.requireAll(history);
    for (const { outcome, undone } of this.#known(history).hopeful) {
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
