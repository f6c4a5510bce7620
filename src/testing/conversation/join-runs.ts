import type { Run, Step } from "../../run/run.ts";

/** A turn's prompt repeats what the user said before; only the last message ahead of its work is surely new. */
function withoutHistory(steps: readonly Step[], heard: ReadonlySet<string>): Step[] {
  const work = steps.findIndex(({ type }) => type !== "user_message");
  const newest = (work < 0 ? steps.length : work) - 1;
  return steps.filter((step, at) => step.type !== "user_message" || at >= newest || !heard.has(step.text));
}

/** Runs that followed one another, as one. */
export function joinRuns(id: string, turns: readonly Run[]): Run {
  const heard = new Set<string>();
  let earlierCalls = 0;
  const steps = turns.flatMap((turn) => {
    const own = withoutHistory(turn.steps, heard).map((step): Step => {
      if (step.type === "user_message") heard.add(step.text);
      const isCall = step.type === "call_began" || step.type === "call_ended";
      return isCall ? { type: step.type, call: step.call + earlierCalls } : step;
    });
    earlierCalls += turn.toolCalls.length;
    return own;
  });
  return {
    id,
    steps,
    toolCalls: turns.flatMap(({ toolCalls }) => toolCalls),
    gaps: turns.flatMap(({ gaps }) => gaps),
    spans: turns.flatMap(({ spans = [] }) => spans),
    startNs: turns[0]?.startNs,
    endNs: turns.at(-1)?.endNs,
    conversationId: id,
  };
}
