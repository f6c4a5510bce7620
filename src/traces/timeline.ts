import { addTo, compare } from "../run/lists.ts";
import type { Inference } from "./model-calls.ts";
import type { Known } from "./read-spans.ts";
import type { Execution } from "./tool-calls.ts";

export type Call = Execution | Inference;

export interface Moment {
  call: Call;
  ended: boolean;
}

/** The JavaScript SDK cuts start times to whole milliseconds, so a shorter overlap is rounding. */
const ROUNDING_NS = 1_000_000n;

export function isInference(call: Call): call is Inference {
  return "requests" in call;
}

export function byBeginning(a: Known, b: Known): number {
  return compare(a.span.startNs, b.span.startNs) || a.arrival - b.arrival || a.depth - b.depth;
}

/** The beginning and the end of every call, in order. */
export function timelineOf(unordered: readonly Call[]): Moment[] {
  const calls = unordered.toSorted((a, b) => byBeginning(a.known, b.known));
  // For each call, the index of the first call that began after it had ended.
  const ends = calls.map((_, index) => firstAfter(calls, index));
  keepToolsOpenAroundTheirCalls(calls, ends);
  for (const [asker, tools] of toolsByAsker(calls)) {
    // A streaming model's span, and Google ADK's, stays open while the tools that it asked for run.
    ends[asker] = Math.min(ends[asker]!, tools[0]!);
    overlapIfAskedTogether(calls, ends, calls[asker] as Inference, tools);
  }

  const ending = new Map<number, Call[]>();
  for (const [index, call] of calls.entries()) addTo(ending, ends[index]!, call);
  const moments: Moment[] = [];
  for (let index = 0; index <= calls.length; index++) {
    for (const call of ending.get(index)?.sort(byEnd) ?? []) moments.push({ call, ended: true });
    if (index < calls.length) moments.push({ call: calls[index]!, ended: false });
  }
  return moments;
}

function byEnd({ known: a }: Call, { known: b }: Call): number {
  return compare(a.span.endNs, b.span.endNs) || b.depth - a.depth;
}

function firstAfter(calls: Call[], index: number): number {
  const overlapsUntil = calls[index]!.known.span.endNs - ROUNDING_NS;
  let [low, high] = [index + 1, calls.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (calls[middle]!.known.span.startNs > overlapsUntil) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Rounding must not end a quick tool before the calls that it made have begun. */
function keepToolsOpenAroundTheirCalls(calls: Call[], ends: number[]): void {
  const lastInside = new Map<Known, number>();
  for (let index = calls.length - 1; index >= 0; index--) {
    const { known } = calls[index]!;
    const last = lastInside.get(known) ?? index;
    ends[index] = Math.max(ends[index]!, last + 1);
    // A call that began after the tool's end is work that the tool left running.
    if (known.tool && known.span.startNs < known.tool.span.endNs + ROUNDING_NS) {
      lastInside.set(known.tool, Math.max(last, lastInside.get(known.tool) ?? 0));
    }
  }
}

/** For each model call, the tools that it asked for or that followed it. All are indexes into `calls`. */
function toolsByAsker(calls: Call[]): Map<number, number[]> {
  const tools = new Map<number, number[]>();
  const askers = new Map<string | undefined, number[]>();
  for (const [index, call] of [...calls.entries()].reverse()) {
    if (!isInference(call) || call.call.aggregate) continue;
    for (const { id } of call.requests) if (id) addTo(askers, id, index);
  }
  const latest = new Map<Known | undefined, number>();
  for (const [index, call] of calls.entries()) {
    if (isInference(call)) {
      if (!call.call.aggregate) latest.set(call.known.owner, index);
      continue;
    }
    const asker = askers.get(call.reading.callId)?.pop() ?? latest.get(call.known.owner);
    if (asker !== undefined && calls[asker]!.known.span.startNs <= call.known.span.startNs) {
      addTo(tools, asker, index);
    }
  }
  return tools;
}

/** Quick tools that begin together look like tools in sequence, unless one message shows that it asked for both. */
function overlapIfAskedTogether(
  calls: Call[],
  ends: number[],
  { requests }: Inference,
  tools: number[],
): void {
  if (requests.length < 2) return;
  const names = new Set(requests.map(({ name }) => name));
  const asked = tools
    .filter((index) => names.has((calls[index] as Execution).offeredAs))
    .slice(0, requests.length);
  const startOf = (index: number): bigint => calls[index]!.known.span.startNs;
  let last = 0;
  for (const index of asked) {
    while (last + 1 < asked.length && startOf(asked[last + 1]!) <= startOf(index) + ROUNDING_NS) last++;
    ends[index] = Math.max(ends[index]!, asked[last]! + 1);
  }
}
