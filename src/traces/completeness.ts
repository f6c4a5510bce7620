import type { Gap } from "../run/run.ts";
import type { Span } from "../run/span.ts";
import { shorten } from "../run/values.ts";
import { readSpans } from "./read-spans.ts";
import { distinctSpans, type SpanNode, spanTree } from "./span-tree.ts";

export interface Completeness {
  /** Set while spans are known to be missing. */
  gap?: Gap;
  /** An outgoing call with nothing under it: a service behind it may still export spans. */
  openCall?: Span;
}

/** Whether a live trace is whole. `callerSpanId` is the parent that was sent to the agent in `traceparent`. */
export function completenessOf(
  received: readonly Span[],
  { callerSpanId }: { callerSpanId?: string | undefined } = {},
): Completeness {
  const spans = distinctSpans(received);
  const tree = spanTree(spans);
  const tops = topsOf(tree);
  const orphans = tops.filter(({ parentId }) => parentId !== undefined && parentId !== callerSpanId);
  const completeness: Completeness = {};
  if (orphans.length > 0 || tops.length === 0) {
    completeness.gap = {
      missing: "spans",
      cause:
        tops.length === 0
          ? "no span arrived"
          : `${orphans.length === tops.length ? "the agent's top span" : "a span"} never arrived: ${lacksParent(orphans)}`,
      cure: "end every span, and flush the exporter before the agent exits",
    };
  }
  const openCall = openCallIn(tree, spans);
  if (openCall) completeness.openCall = openCall;
  return completeness;
}

function topsOf(tree: SpanNode[]): Span[] {
  return tree.filter((node) => !node.parent).map((node) => node.span);
}

function openCallIn(tree: SpanNode[], spans: Span[]): Span | undefined {
  const outgoing = tree.filter(
    ({ span: { kind, attributes }, children }) =>
      (kind === "client" || kind === "producer") &&
      children.length === 0 &&
      // A database runs no tools.
      !("db.system" in attributes || "db.system.name" in attributes),
  );
  if (outgoing.length === 0) return undefined;
  const { nearest } = readSpans(spans);
  return outgoing.find(({ span }) => {
    const role = nearest.get(span)?.reading.role;
    return role !== "model" && role !== "embedding";
  })?.span;
}

/** What a recorded trace lacks. One absent parent is the remote caller, whose spans are kept elsewhere. */
export function gapInRecording(spans: readonly Span[]): Gap | undefined {
  const tops = topsOf(spanTree(spans));
  const orphans = tops.filter(({ parentId }) => parentId !== undefined);
  const [first] = orphans;
  if (!first) return undefined;
  const root = tops.find(({ parentId }) => parentId === undefined);
  // Beside a root, the absent span is a caller only if it called across a service's boundary.
  const calledRemotely = ({ parentId, kind, resource }: Span): boolean =>
    parentId === first.parentId &&
    (!root ||
      kind === "server" ||
      kind === "consumer" ||
      resource["service.name"] !== root.resource["service.name"]);
  const circular = spans.some(({ spanId }) => spanId === first.parentId);
  if (!circular && orphans.every(calledRemotely)) return undefined;
  return {
    missing: "spans",
    cause: circular
      ? `span ${first.spanId} is its own ancestor`
      : `the recording lacks spans: ${lacksParent(orphans)}`,
    cure: "export the whole trace, or pass all the files that hold it",
  };
}

function lacksParent(orphans: Span[]): string {
  const { name, parentId } = orphans[0]!;
  const more = new Set(orphans.map((span) => span.parentId)).size - 1;
  return `"${shorten(name, 60)}" has no parent ${parentId}${more > 0 ? `, and ${more} more ${more > 1 ? "parents are" : "parent is"} absent` : ""}`;
}
