// The JavaScript SDK cuts start times to the millisecond, so quick tools can share one. A receiver tells
// their order from the export, which SigNoz does not keep.
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run, ToolCall } from "../../run/run.ts";
import { canonicalJson } from "../../run/values.ts";

const MILLISECOND_NS = 1_000_000n;
const HISTORY = ["calls", "result_of", "latest", "seen", "spent"];

/** Indexes of calls that began together and ended within the rounding of one another. */
function tiesIn({ toolCalls }: Run): number[][] {
  const ties: number[][] = [];
  const byTime = [...toolCalls.entries()].sort(
    ([, a], [, b]) => Number(a.startNs! - b.startNs!) || Number(a.endNs! - b.endNs!),
  );
  let last: ToolCall | undefined;
  for (const [index, call] of byTime) {
    const tied = last && last.startNs === call.startNs && call.endNs! - last.endNs! < MILLISECOND_NS;
    if (tied) ties.at(-1)!.push(index);
    else ties.push([index]);
    last = call;
  }
  return ties.map((tie) => tie.sort((a, b) => a - b));
}

/** Errs towards yes. */
function orderMayMatter({ rules, progress }: RuleSet, calls: readonly ToolCall[]): boolean {
  if (new Set(calls.map(({ tool, args, result, ok }) => canonicalJson([tool, args, result, ok]))).size < 2) {
    return false;
  }
  const tools = [...new Set(calls.map(({ tool }) => tool))];
  return (
    progress !== undefined ||
    rules.some(({ mentions, tools: scope }) => {
      if (HISTORY.some((name) => mentions.has(name))) return true;
      const named = tools.filter((tool) => mentions.has(`tool ${tool}`)).length;
      return named >= (scope ? 2 : 1);
    })
  );
}

/** The ties whose order one of these rules might tell apart. */
export function tiesThatMatter(rules: RuleSet, run: Run): number[][] {
  const callsOf = (tie: number[]): ToolCall[] => tie.map((index) => run.toolCalls[index]!);
  return tiesIn(run).filter((tie) => tie.length > 1 && orderMayMatter(rules, callsOf(tie)));
}

export function countOrders(ties: readonly number[][]): number {
  return ties.reduce((product, tie) => tie.reduce((orders, _, at) => orders * (at + 1), product), 1);
}

function* permutations<Item>(items: readonly Item[]): Generator<Item[]> {
  if (items.length === 0) yield [];
  for (const [at, item] of items.entries()) {
    for (const rest of permutations(items.toSpliced(at, 1))) yield [item, ...rest];
  }
}

/** The run in every order that its ties allow, the given one first. */
export function* everyOrder(run: Run, [tie, ...others]: readonly number[][]): Generator<Run> {
  if (!tie) return yield run;
  const parents = new Map(run.spans!.map(({ spanId, parentId }) => [spanId, parentId]));
  const isInside = (inner: ToolCall, outer: ToolCall): boolean => {
    let id = parents.get(inner.spanId!);
    // The count ends the climb if the parents form a circle.
    for (let left = parents.size; id && id !== outer.spanId && left > 0; left--) id = parents.get(id);
    return id === outer.spanId;
  };
  const given = tie.map((index) => run.toolCalls[index]!);
  for (const order of permutations(given)) {
    const isGiven = order.every((call, at) => call === given[at]);
    const innerFirst = order.some((call, at) => order.slice(at + 1).some((later) => isInside(call, later)));
    if (innerFirst && !isGiven) continue;
    const toolCalls = [...run.toolCalls];
    for (const [at, index] of tie.entries()) toolCalls[index] = order[at]!;
    yield* everyOrder({ ...run, toolCalls }, others);
  }
}
