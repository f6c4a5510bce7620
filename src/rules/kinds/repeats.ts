// Limits on numbers of tool calls. Failed and undone calls count: they ran.
import { countSchema } from "../../input/schemas.ts";
import { canonicalJson } from "../../run/values.ts";
import { argumentsOf } from "../expression/variables.ts";
import type { Moment } from "../moment.ts";
import {
  defineKind,
  listOf,
  mentionsOfTools,
  noneUnseen,
  type RuleKind,
  times,
  toolsSchema,
} from "../rule.ts";

interface Counter {
  description: string;
  /** Earlier calls that count against this one. */
  earlier: (moment: Moment, tools: readonly string[] | undefined) => number;
  message: (tool: string, count: number) => string;
}

function callLimit(key: string, { description, earlier, message }: Counter): RuleKind {
  const shape = {
    [key]: countSchema.describe(description),
    tool: toolsSchema.optional().describe("Count only these tools."),
  };
  return defineKind(shape, (spec) => {
    const limit = spec[key] as number;
    const tools = listOf(spec.tool as string | string[] | undefined);
    return {
      defaultId: tools ? `${key}:${tools.join(",")}` : key,
      tools,
      mentions: mentionsOfTools(tools),
      atCall: (moment) => {
        const count = earlier(moment, tools) + 1;
        if (count <= limit) return undefined;
        return {
          message: `${message(moment.call.tool, count)}; the limit is ${limit}.`,
          expected: `at most ${limit}`,
          actual: `${count}`,
        };
      },
      atEnd: noneUnseen(tools),
    };
  });
}

function identicalCalls(moment: Moment): number {
  const { history, call } = moment;
  const known = history.memo(`identical ${call.tool}`, () => ({
    read: 0,
    counts: new Map<string, number>(),
  }));
  const earlier = history.callsTo(call.tool);
  for (; known.read < earlier.length; known.read++) {
    const key = canonicalJson(earlier[known.read]!.begun.args);
    known.counts.set(key, (known.counts.get(key) ?? 0) + 1);
  }
  return known.counts.get(canonicalJson(argumentsOf(moment))) ?? 0;
}

export const callLimits = [
  callLimit("max_tool_repeats", {
    description: "No tool runs more often than this.",
    earlier: ({ history, call }) => history.callsTo(call.tool).length,
    message: (tool, count) => `${tool} was called ${times(count)}`,
  }),
  callLimit("max_identical_calls", {
    description: "No tool runs more often than this with the same arguments.",
    earlier: identicalCalls,
    message: (tool, count) => `${tool} was called ${times(count)} with the same arguments`,
  }),
  callLimit("max_tool_calls", {
    description: "The most tool calls in all.",
    earlier: ({ history }, tools) =>
      tools?.reduce((sum, tool) => sum + history.callsTo(tool).length, 0) ?? history.calls.length,
    message: (_tool, count) => `Tools were called ${times(count)}`,
  }),
];
