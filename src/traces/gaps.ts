import type { Gap } from "../run/run.ts";
import { shorten } from "../run/values.ts";
import type { ToolMention } from "./content/messages.ts";
import { handledRequests } from "./handled-requests.ts";
import type { Inference } from "./model-calls.ts";
import { isChat, type Known } from "./read-spans.ts";
import type { Executions } from "./tool-calls.ts";

const TRACE_TOOLS =
  "wrap each tool in a span with gen_ai.tool.name, or turn on the framework's instrumentation";
const TRACE_MODELS = "instrument the model's client, or wrap each request in a span with gen_ai.usage.*";

/** The calls that ran, or may have, with no span to show it. `inferences` are in the order they began. */
export function gapsIn(known: readonly Known[], tools: Executions, inferences: readonly Inference[]): Gap[] {
  if (known.every(({ reading }) => reading.role === "embedding") && tools.unwrapped.length === 0) {
    const cause =
      "no span is a model call, a tool call or an agent, so nothing shows that the agent is instrumented";
    return [
      { missing: "tools", cause, cure: TRACE_TOOLS },
      { missing: "models", cause, cure: TRACE_MODELS },
    ];
  }
  const gaps: Gap[] = [];
  const unnamed = tools.executions.find(
    ({ reading, allowed }) => reading.name === undefined && allowed !== false,
  );
  if (unnamed) {
    const { name, spanId } = unnamed.known.span;
    gaps.push({
      missing: "tools",
      cause: `the tool span "${shorten(name, 60)}" (${spanId}) does not say which tool ran`,
      cure: "set gen_ai.tool.name on it",
    });
  }
  const traced = new Set(tools.executions.map(({ offeredAs }) => offeredAs));
  const handled = new Set(handledRequests(known, inferences).filter(({ name }) => !traced.has(name)));
  const untraced = untracedTools(known, tools, inferences, handled);
  if (untraced) gaps.push(untraced);
  const names = namesOf([...handled]);
  if (names.length > 0) {
    gaps.push({
      missing: "tools",
      tools: names,
      onlyIfNamed: true,
      cause: `the model asked for ${shorten(names.join(", "), 200)}, which the framework or the provider handles with no tool span`,
      cure: "check the reply or a span, not the call. Only a rule that names it is affected",
    });
  }
  if (inferences.length === 0)
    gaps.push({ missing: "models", cause: "no span records a model call", cure: TRACE_MODELS });
  return gaps;
}

function untracedTools(
  known: readonly Known[],
  tools: Executions,
  inferences: readonly Inference[],
  handled: ReadonlySet<ToolMention>,
): Gap | undefined {
  const handedOff = known.some(({ reading }) => reading.role === "handoff");
  const traced = new Set(tools.executions.map(({ reading }) => reading.name));
  const allowed = tools.unwrapped.flatMap(({ tool, allowed }) =>
    allowed && !traced.has(tool) ? [{ id: undefined, name: tool }] : [],
  );

  if (tools.executions.length === 0) {
    const refused = refusalsIn(tools);
    const requests = inferences
      .flatMap((inference) => inference.requests)
      .filter((request) => !handled.has(request) && !refused.take(request.name))
      .concat(allowed);

    const unseen =
      inferences.some(
        ({ askedForTools, requests }) => askedForTools && requests.length === 0 && !handedOff,
      ) ||
      known.some((entry) => isChat(entry) && entry.reading.role !== "model" && entry.reading.askedForTools);
    if (requests.length === 0 && !unseen) return undefined;
    const names = namesOf(requests).join(", ") || "tools";
    return {
      missing: "tools",
      cause: `the model asked for ${shorten(names, 200)}, but no span records a tool call`,
      cure: TRACE_TOOLS,
    };
  }

  const ran = answeredWithoutSpan(tools, inferences, handled).concat(allowed.filter(({ name }) => name));
  if (ran.length === 0) return undefined;
  const names = namesOf(ran);
  return {
    missing: "tools",
    ...(ran.every(({ name }) => name) && { tools: names }),
    cause: `${shorten(names.join(", ") || "a tool", 200)} ran, as a later prompt or the guard shows, but no span records that call`,
    cure: TRACE_TOOLS,
  };
}

function namesOf(requests: ToolMention[]): string[] {
  return [...new Set(requests.flatMap(({ name }) => name ?? []))];
}

/** A multiset: each span accounts for one request. */
class Stock {
  readonly #counts = new Map<string | undefined, number>();

  add(key: string | undefined): void {
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
  }

  take(key: string | undefined): boolean {
    const count = this.#counts.get(key) ?? 0;
    if (count > 0) this.#counts.set(key, count - 1);
    return count > 0;
  }
}

function refusalsIn({ unwrapped }: Executions): Stock {
  const refused = new Stock();
  for (const { tool, allowed } of unwrapped) if (!allowed) refused.add(tool);
  return refused;
}

function answeredWithoutSpan(
  tools: Executions,
  inferences: readonly Inference[],
  handled: ReadonlySet<ToolMention>,
): ToolMention[] {
  const requests = inferences.flatMap((inference, turn) =>
    inference.requests.filter((request) => !handled.has(request)).map(({ id, name }) => ({ id, name, turn })),
  );
  const askedIds = new Set(requests.map(({ id }) => id));
  const [byId, byName] = [new Stock(), refusalsIn(tools)];
  for (const { reading, offeredAs } of tools.executions) {
    if (reading.callId && askedIds.has(reading.callId)) byId.add(reading.callId);
    else byName.add(offeredAs);
  }

  const spanless = requests.filter(
    ({ id, name }) => !byId.take(id) && !byName.take(name) && !byName.take(undefined),
  );
  if (spanless.length === 0) return [];

  const lastShown = new Map<string | undefined, number>();
  for (const [turn, { input }] of inferences.entries()) {
    if (turn <= spanless[0]!.turn) continue;
    for (const { id, name } of input().flatMap((message) => message.results)) lastShown.set(id ?? name, turn);
  }
  // A result that names neither its call nor its tool may be anyone's.
  return spanless.filter(({ id, name, turn }) =>
    [id, name, undefined].some((key) => (lastShown.get(key) ?? 0) > turn),
  );
}
