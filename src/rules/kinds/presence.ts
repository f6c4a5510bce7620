// Rules on whether, and how often, a tool is called.
import { countSchema, nameSchema } from "../../input/schemas.ts";
import {
  type Breach,
  defineKind,
  type Ending,
  listOf,
  mentionsOfTools,
  noneUnseen,
  times,
  toolsSchema,
} from "../rule.ts";
import { CallPattern, partialSchema } from "./matching.ts";
import { requireEarlier } from "./order.ts";

const args = partialSchema.optional().describe("Only calls that have at least these arguments count.");

function* tooFew(pattern: CallPattern, least: number, { history }: Ending): Iterable<Breach> {
  const count = pattern.callsIn(history).filter((call) => call.succeeded).length;
  if (count >= least) return;
  pattern.requireOutcomes(history, { runIsOver: true });
  yield {
    message:
      count === 0
        ? `${pattern.label} was never called successfully.`
        : `${pattern.label} succeeded only ${times(count)}.`,
    expected: `${pattern.label} succeeds at least ${times(least)}`,
    actual: count === 0 ? pattern.whyNone(history) : times(count),
  };
}

export const toolCalled = defineKind(
  {
    tool_called: nameSchema.describe("This tool ran and succeeded."),
    args,
    before: nameSchema.optional().describe("That tool ran too, each time after this one had succeeded."),
    min: countSchema.optional().describe("Fewest successful calls. The default is 1."),
    max: countSchema.optional().describe("Most calls, failed ones included."),
  },
  ({ tool_called: tool, args, before, max = Infinity, min = Math.min(1, max) }, field) => {
    if (min > max) field.at("min").report(`"min" is above "max", so no run could pass.`);
    if (min === 0 && max === Infinity && !before)
      field.at("min").report(`With "min: 0" and no "max", every run would pass.`);
    if (before === tool) field.at("before").report("A tool cannot come before itself.");
    const pattern = new CallPattern(tool, args);
    const later = listOf(before) ?? [];
    return {
      defaultId: `tool_called:${tool}`,
      tools: [tool, ...later],
      mentions: [...pattern.mentions, ...mentionsOfTools(later)],
      atCall: (moment) => {
        if (moment.call.tool === before) return requireEarlier(pattern, moment);
        if (max === Infinity || !pattern.matches(moment.call)) return undefined;
        const count = pattern.callsIn(moment.history).length + 1;
        if (count <= max) return undefined;
        return {
          message: `${pattern.label} was called ${times(count)}; the limit is ${max}.`,
          expected: `at most ${times(max)}`,
          actual: times(count),
        };
      },
      *atEnd(ending) {
        const { history } = ending;
        const laterRan = before !== undefined && history.callsTo(before).some((call) => !call.undone);
        // Where the later tool ran, a missing first call has been reported at it.
        if (!laterRan || min > 1) yield* tooFew(pattern, min, ending);
        if (max !== Infinity) pattern.requireAll(history);
        if (before === undefined) return;
        history.requireAllCalls(later);
        if (!laterRan)
          yield {
            message: `${before} was never called.`,
            expected: `${before} after ${tool}`,
            actual: `${before} did not run`,
          };
      },
    };
  },
);

export const toolNotCalled = defineKind(
  { tool_not_called: toolsSchema.describe("This tool did not run, not even to fail."), args },
  (spec) => {
    const tools = listOf(spec.tool_not_called);
    const patterns = tools.map((tool) => new CallPattern(tool, spec.args));
    return {
      defaultId: `tool_not_called:${tools.join(",")}`,
      tools,
      mentions: patterns.flatMap((pattern) => pattern.mentions),
      atCall: ({ call }) => {
        const label = patterns.find((pattern) => pattern.matches(call))?.label;
        if (label === undefined) return undefined;
        return {
          message: `${label} must not be called.`,
          expected: `no call to ${label}`,
          actual: `a call to ${call.tool}`,
        };
      },
      atEnd: noneUnseen(tools),
    };
  },
);
