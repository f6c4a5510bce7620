// Rules that might catch a fault, the most general first.
import type { RuleSet } from "../../rules/rule-set.ts";
import { addTo } from "../../run/lists.ts";
import type { Run, ToolCall } from "../../run/run.ts";
import { canonicalJson } from "../../run/values.ts";
import { outcomeOf } from "../call-outcome.ts";
import { tokenLimitFor, type WrittenRule } from "../written-rule.ts";
import { type ArgumentPath, forEvery, type Scalar, scalarsIn, shapeOf } from "./arguments.ts";
import type { Fault } from "./faults.ts";

/** More values than this are data, not a fixed choice. */
const MOST_CHOICES = 5;
const LATER_TOOLS = 3;

export class Candidates {
  readonly #rules: RuleSet;
  readonly #tokenLimit: number;
  readonly #values = new Map<string, Scalar[]>();

  /** `peers` are the passing runs that a new rule would also apply to. */
  constructor(rules: RuleSet, peers: readonly Run[]) {
    this.#rules = rules;
    this.#tokenLimit = peers.reduce((most, run) => Math.max(most, tokenLimitFor(run)), 0);
    for (const { tool, args } of peers.flatMap(({ toolCalls }) => toolCalls)) {
      for (const [path, value] of scalarsIn(args)) addTo(this.#values, `${tool} ${shapeOf(path)}`, value);
    }
  }

  for({ kind, call: index = -1, path }: Fault, run: Run): WrittenRule[] {
    if (kind === "tokens")
      return [this.#tokenLimit, tokenLimitFor(run)].map((n) => ({ max_total_tokens: n }));
    const call = run.toolCalls[index]!;
    const { tool } = call;
    const ofTool = run.toolCalls.filter((each) => each.tool === tool);
    const succeeded = (calls: ToolCall[]): ToolCall[] =>
      calls.filter((each) => outcomeOf(this.#rules, each).ok);
    const required = (calls: ToolCall[], args?: unknown): WrittenRule => {
      const min = succeeded(calls).length;
      return { tool_called: tool, ...(args !== undefined && { args }), ...(min > 1 && { min }) };
    };
    const sameIn = (pick: (args: unknown) => unknown): ToolCall[] =>
      ofTool.filter(({ args }) => canonicalJson(pick(args)) === canonicalJson(pick(call.args)));

    switch (kind) {
      case "drop":
        return [...this.#orders(run, index), required(ofTool)];
      case "fail":
        return [...this.#orders(run, index), { no_tool_errors: true, tool }, required(ofTool)];
      case "repeat":
        return [
          { max_identical_calls: sameIn((args) => args).length, tool },
          { max_tool_repeats: ofTool.length, tool },
        ];
      case "swap": {
        const later = run.toolCalls[index + 1]!.tool;
        const pair = succeeded(run.toolCalls.filter((each) => each.tool === tool || each.tool === later));
        const countOf = (name: string): [expression: string, soFar: number] => [
          `size(calls.filter(c, c.tool == ${JSON.stringify(name)}))`,
          run.toolCalls.slice(0, index + 1).filter((each) => each.tool === name).length,
        ];
        return [
          { tool: later, after: tool },
          { tool_sequence: pair.map((each) => each.tool) },
          // A sequence cannot hold calls that overlap.
          { tool: later, when: countOf(later).join(" == "), require: countOf(tool).join(" >= ") },
        ];
      }
      case "argument": {
        const key = path![0]!;
        const pick = (args: unknown): unknown => (args as Record<string, unknown> | undefined)?.[key];
        return [...this.#requirements(tool, path!), required(sameIn(pick), { [key]: pick(call.args) })];
      }
    }
  }

  /** Later calls that may depend on this one, those that change something first. */
  #orders({ toolCalls }: Run, index: number): WrittenRule[] {
    const after = toolCalls[index]!.tool;
    const isRead = (tool: string): number => Number(this.#rules.effectOf(tool) === "read");
    return [...new Set(toolCalls.slice(index + 1).map(({ tool }) => tool))]
      .filter((tool) => tool !== after)
      .sort((a, b) => isRead(a) - isRead(b))
      .slice(0, LATER_TOOLS)
      .map((tool) => ({ tool, after }));
  }

  #requirements(tool: string, path: ArgumentPath): WrittenRule[] {
    const values = [...new Set(this.#values.get(`${tool} ${shapeOf(path)}`))];
    const tests = [(value: string): string => `seen(${value})`];
    if (values.every((value) => typeof value === "number")) {
      tests.push((value) => `${value} <= ${values.reduce((a, b) => Math.max(a, b))}`);
    } else if (values.length <= MOST_CHOICES) {
      const choice = values.length > 1 ? `in ${JSON.stringify(values)}` : `== ${JSON.stringify(values[0])}`;
      tests.push((value) => `${value} ${choice}`);
    }
    return tests.map((test) => ({ tool, require: forEvery(path, test) }));
  }
}
