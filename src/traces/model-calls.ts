import type { ModelCall } from "../run/run.ts";
import { type Message, requestsIn, type ToolMention } from "./content/messages.ts";
import type { ChatReading } from "./dialects/reading.ts";
import { filledFrom, isChat, type Known } from "./read-spans.ts";
import { type Likeness, withoutTwins } from "./twins.ts";

/** One request to a model, however many spans repeat it; or the usage of an agent whose requests were not traced. */
export interface Inference {
  known: Known;
  call: ModelCall;
  input: () => Message[];
  output: Message[];
  requests: ToolMention[];
  askedForTools: boolean;
}

/** The model calls under a span, as far as it matters to the span. */
interface Beneath {
  calls: number;
  succeeded: number;
  /** The one that succeeded, else any. */
  chief: Known<ChatReading>;
}

/** Merging along an endless chain of wrappers would add nothing, and reading it back would overflow the stack. */
const MAX_WRAPPERS = 16;

export function inferencesIn(known: readonly Known[]): Inference[] {
  const calls: Known<ChatReading>[] = [];
  const beneath = new Map<Known, Beneath>();
  const hasModelCalls = new Set<Known>();
  for (const entry of known.toReversed()) {
    const { role } = entry.reading;
    let found = beneath.get(entry);
    if (role === "model" && isChat(entry)) {
      entry.reading.failed ||= entry.span.failed;
      if (!found) {
        calls.push(entry);
        found = { calls: 1, succeeded: entry.reading.failed ? 0 : 1, chief: entry };
      } else if (
        (found.calls === 1 || found.succeeded === 1) &&
        found.chief.depth - entry.depth <= MAX_WRAPPERS
      ) {
        filledFrom(found.chief.reading, entry.reading);
      }
    }
    const { above } = entry;
    if (!above || role === "tool") continue;
    if (found || hasModelCalls.has(entry)) hasModelCalls.add(above);
    // An agent that runs inside a model's span makes calls of its own.
    if (found && role !== "agent") beneath.set(above, joined(found, beneath.get(above)));
  }

  const inferences = withoutTwins(
    calls,
    ({ span }) => span,
    (first, second) => likeness(first.reading, second.reading),
    (kept, twin) => filledFrom(kept.reading, twin.reading),
  ).map((entry) => inferenceOf(entry, false));
  // A wrapper's own count may be a sum, the last step or a running total, so it is used only where nothing else is.
  const counted = new Set<Known>();
  const detached = calls.some(({ above }) => !above);
  for (const entry of known) {
    if (!isChat(entry) || entry.reading.role === "model" || hasModelCalls.has(entry) || detached) continue;
    if (entry.above && counted.has(entry.above)) counted.add(entry);
    else if (
      (entry.reading.inputTokens ?? entry.reading.outputTokens) !== undefined &&
      entry.above?.reading.role !== "model"
    ) {
      counted.add(entry);
      inferences.push(inferenceOf(entry, true));
    }
  }
  return inferences;
}

/** The text and the tools of an answer, or nothing where it was not recorded. */
function gistOf({ output }: ChatReading): string {
  return (output?.() ?? [])
    .flatMap(({ text, requests }) => [text.trim(), ...requests.map(({ name }) => name)])
    .join("");
}

function likeness(first: ChatReading, second: ChatReading): Likeness {
  const counted = first.outputTokens !== undefined && second.outputTokens !== undefined;
  if (counted && (first.outputTokens !== second.outputTokens || first.inputTokens !== second.inputTokens))
    return "different";
  // One may give the name that was asked for, and the other the dated one that answered.
  const [one = "", other = ""] = [first.model, second.model];
  if (!one.includes(other) && !other.includes(one)) return "different";
  const gists = [gistOf(first), gistOf(second)];
  if (gists.every(Boolean) && gists[0] === gists[1]) return "same";
  return counted || (first.failed && second.failed) ? "unsure" : "different";
}

function joined(a: Beneath, b: Beneath | undefined): Beneath {
  if (!b) return a;
  return {
    calls: a.calls + b.calls,
    succeeded: a.succeeded + b.succeeded,
    chief: a.succeeded > 0 ? a.chief : b.chief,
  };
}

function inferenceOf(known: Known<ChatReading>, aggregate: boolean): Inference {
  const { spanId, startNs, endNs } = known.span;
  const { model, inputTokens, outputTokens, cost, failed, input = () => [] } = known.reading;
  const call: ModelCall = { spanId, startNs, endNs, model, inputTokens, outputTokens, cost };
  if (failed) call.failed = true;
  if (aggregate) call.aggregate = true;
  const output = known.reading.output?.() ?? [];
  const requests = output.flatMap(requestsIn);
  return { known, call, input, output, requests, askedForTools: known.reading.askedForTools ?? false };
}
