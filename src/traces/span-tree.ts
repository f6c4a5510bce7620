import type { Span } from "../run/span.ts";

export interface SpanNode {
  span: Span;
  parent: SpanNode | undefined;
  children: SpanNode[];
  /** Position in the export. SDKs export spans in the order they ended. */
  arrival: number;
}

/** Each span once, where it first came. Of two versions of a span, the one that ends later is kept. */
export function distinctSpans(spans: readonly Span[]): Span[] {
  const byId = new Map<string, Span>();
  for (const span of spans) {
    const earlier = byId.get(span.spanId);
    if (!earlier || span.endNs >= earlier.endNs) byId.set(span.spanId, span);
  }
  return [...byId.values()];
}

/**
 * The nodes of distinct spans, each parent before its children, so that one loop can pass facts down
 * and one reversed loop can pass them up. A cycle of parents is cut, which leaves a node without one.
 */
export function spanTree(spans: readonly Span[]): SpanNode[] {
  const byId = new Map<string | undefined, SpanNode>();
  spans.forEach((span, arrival) => byId.set(span.spanId, { span, parent: undefined, children: [], arrival }));
  const ordered: SpanNode[] = [];
  const reached = spans.map(() => false);
  for (const first of byId.values()) {
    const climbed: SpanNode[] = [];
    let above: SpanNode | undefined = first;
    for (; above && !reached[above.arrival]; above = byId.get(above.span.parentId)) {
      reached[above.arrival] = true;
      climbed.push(above);
    }
    if (above && climbed.includes(above)) above = undefined;
    for (const node of climbed.reverse()) {
      node.parent = above;
      above?.children.push(node);
      ordered.push(node);
      above = node;
    }
  }
  return ordered;
}
