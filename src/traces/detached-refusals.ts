// Some instrumentations never make a tool's span the active one, so the guard cannot mark it.
import { addTo, compare } from "../run/lists.ts";
import { isNotRunNotice } from "../run/not-run.ts";
import type { Span } from "../run/span.ts";
import { isTrue } from "./content/recorded.ts";
import { decisionOn, toolDecidedOn } from "./dialects/guard.ts";
import type { ToolReading } from "./dialects/reading.ts";

interface Call {
  known: { span: Span };
  reading: ToolReading;
  allowed: boolean | undefined;
}

/** The JS SDK cuts start times to milliseconds. */
const ROUNDING_NS = 1_000_000n;
/** Looking through more overlapping calls of one tool for each marker would take quadratic time. */
const MAX_OVERLAP = 256;

/**
 * Sets `allowed` on calls that were refused. The refusal in a call's result tells which. Where results
 * are not recorded, a marker stands for the call that was open at its time. Gives the markers that are left.
 */
export function applyDetachedRefusals(calls: readonly Call[], markers: readonly Span[]): Span[] {
  const noticed = new Map<string | undefined, Call[]>();
  for (const call of calls) {
    const { name, result } = call.reading;
    if (call.allowed !== undefined || name === undefined || !isNotRunNotice(result, name)) continue;
    call.allowed = false;
    addTo(noticed, name, call);
  }
  if (markers.length === 0) return [];

  const lastEndingFirst = new Map<string | undefined, Call[]>();
  for (const call of calls.toSorted((a, b) => compare(b.known.span.endNs, a.known.span.endNs)))
    if (call.allowed === undefined) addTo(lastEndingFirst, call.reading.name, call);

  const findsItsCall = (marker: Span): boolean => {
    const tool = toolDecidedOn(marker);
    const decision = decisionOn(marker);
    // These two leave no notice: one gives the first call's result, and the other throws.
    const leftNotice = decision !== "replayed" && decision !== "withdrawn";
    if (leftNotice && noticed.get(tool)?.pop()) return true;
    const open = lastEndingFirst.get(tool) ?? [];
    while (open.length > 0 && open.at(-1)!.known.span.endNs + ROUNDING_NS < marker.startNs) open.pop();
    const around = open
      .slice(-MAX_OVERLAP)
      .filter(({ known, allowed }) => allowed === undefined && known.span.startNs <= marker.startNs);
    const call = around.findLast(({ known }) => known.span.endNs >= marker.startNs) ?? around.at(-1);
    if (call) call.allowed = false;
    return call !== undefined;
  };
  return markers
    .toSorted((a, b) => compare(a.startNs, b.startNs))
    .filter((marker) => !(isTrue(marker.attributes["spanwarden.detached"]) && findsItsCall(marker)));
}
