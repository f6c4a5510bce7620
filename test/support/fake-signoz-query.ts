// The query half of the fake SigNoz. It refuses what it does not know, as the real one does.
import type { Span } from "../../src/run/span.ts";
import { SPAN_KINDS } from "../../src/traces/containers/fields.ts";

export class Refusal extends Error {
  readonly status: number;
  readonly details: string[];

  constructor(status: number, message: string, details: string[] = []) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

export function onlyKeys(object: object, keys: string) {
  const unknown = Object.keys(object).find((key) => !keys.split(" ").includes(key));
  if (unknown) throw new Refusal(400, `unknown field "${unknown}"`);
}

function round(value: unknown) {
  if (typeof value !== "number") return value;
  return Math.abs(value) >= 1 ? Math.round(value * 1000) / 1000 : Number(value.toPrecision(3));
}

const mapValues = (object: object, change: (value: any) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export const storedAttributes = ({ attributes }: Span) =>
  mapValues(attributes, (value) => (Array.isArray(value) ? asText(value) : value));

function timeOf({ startNs }: Span) {
  const fraction = `.${`${startNs % 1_000_000_000n}`.padStart(9, "0")}`.replace(/\.?0*$/, "");
  return `${new Date(Number(startNs / 1_000_000n)).toISOString().slice(0, 19)}${fraction}Z`;
}

function columnsOf(span: Span): Record<string, any> {
  return {
    timestamp: timeOf(span),
    trace_id: span.traceId,
    span_id: span.spanId,
    parent_span_id: span.parentId ?? "",
    name: span.name,
    kind: SPAN_KINDS.indexOf(span.kind) + 1,
    duration_nano: Number(span.endNs - span.startNs),
    status_code: span.failed ? 2 : 0,
    status_message: span.statusMessage ?? "",
    is_remote: "unknown",
    attributes: mapValues(storedAttributes(span), round),
    resource: mapValues(span.resource, asText),
    events: span.events.map(({ name, timeNs, attributes }) => ({
      name,
      timeUnixNano: Number(timeNs),
      ...(Object.keys(attributes).length > 0 && { attributes: mapValues(attributes, asText) }),
    })),
  };
}

function reader(key: string): (span: Span) => any {
  const [, context, name] = /^(attribute|resource)\.([\w.]+)$/.exec(key) ?? [];
  if (context) return (span) => (context === "resource" ? span.resource : storedAttributes(span))[name!];
  const columns: Record<string, (span: Span) => string> = {
    trace_id: (span) => span.traceId,
    span_id: (span) => span.spanId,
    parent_span_id: (span) => span.parentId ?? "",
    name: (span) => span.name,
  };
  if (!Object.hasOwn(columns, key)) throw new Refusal(400, `key \`${key}\` not found`);
  return columns[key]!;
}

type Test = (span: Span) => boolean;

export function compileFilter(expression: string): Test {
  const tokens: string[] = expression.match(/'(?:[^'\\]|\\.)*'|[\w.]+|>=|\S/gs) ?? [];
  const fail = (): never => {
    throw new Refusal(400, "Found 1 syntax errors while parsing the filter expression.", [
      `got ${tokens[0]}`,
    ]);
  };
  const take = (token: string) => tokens[0] === token && Boolean(tokens.shift());
  const value = () => {
    if (!/^(?:'.*'|\d+)$/s.test(tokens[0] ?? "")) fail();
    const token = tokens.shift()!;
    return token.startsWith("'") ? token.slice(1, -1).replace(/\\([\\'])/g, "$1") : Number(token);
  };
  const list = <T>(item: () => T, separator: string) => {
    const items = [item()];
    while (take(separator)) items.push(item());
    return items;
  };
  const closed = <T>(inner: T) => (take(")") ? inner : fail());
  const term = (): Test => {
    if (take("(")) return closed(either());
    const read = reader(tokens.shift() ?? fail());
    const against =
      (holds: (stored: any, wanted: any) => boolean, wanted: unknown = value()): Test =>
      (span) =>
        holds(read(span), wanted);
    if (take("=")) return against((stored, wanted) => stored === wanted);
    if (take(">=")) return against((stored, wanted) => stored >= wanted);
    if (take("NOT") && take("CONTAINS")) return against((stored, wanted) => !stored?.includes(wanted));
    if (take("IN") && take("("))
      return against((stored, all) => all.includes(stored), closed(list(value, ",")));
    return fail();
  };
  const either = (): Test => {
    const alternatives = list(() => list(term, "AND"), "OR");
    return (span) => alternatives.some((terms) => terms.every((holds) => holds(span)));
  };
  const test = either();
  return tokens.length > 0 ? fail() : test;
}

function aggregate(expression: string, spans: Span[]) {
  const [, name, key] = /^(count_distinct|max|avg)\(([\w.]+)\)$/.exec(expression) ?? [];
  if (!key) throw new Refusal(400, `invalid aggregation expression \`${expression}\``);
  const values = spans.map(reader(key)).filter((value) => value !== undefined);
  if (name === "count_distinct") return new Set(values).size;
  if (values.length === 0) return null;
  return round(name === "max" ? Math.max(...values) : values.reduce((a, b) => a + b) / values.length);
}

export function queryRange(body: any, stored: Span[]) {
  onlyKeys(body, "schemaVersion start end requestType compositeQuery");
  const [{ spec }] = body.compositeQuery.queries;
  onlyKeys(spec, "name signal filter aggregations selectFields order limit offset");
  const { start, end, requestType } = body;
  if (!(Number.isInteger(start) && start < end)) throw new Refusal(400, "start time must be before end time");
  if (spec.limit > 10_000) throw new Refusal(400, "limit exceeds maximum allowed value of 10000");
  const matches = compileFilter(spec.filter.expression);
  const [from, to] = [BigInt(start) * 1_000_000n, BigInt(end) * 1_000_000n];
  const spans = stored
    .filter((span) => span.startNs >= from && span.startNs < to && matches(span))
    .sort((a, b) => Number(a.startNs - b.startNs) || (a.spanId < b.spanId ? -1 : 1));
  const answer = (result: object) => ({
    type: requestType,
    data: { results: [{ queryName: spec.name, ...result }] },
  });
  if (requestType === "scalar") {
    return answer({ data: [spec.aggregations.map(({ expression }: any) => aggregate(expression, spans))] });
  }
  const { offset = 0, limit = spec.order ? 10_000 : 100, selectFields } = spec;
  const rows = spans.slice(offset, offset + limit).map((span) => {
    const data = columnsOf(span);
    const { timestamp, trace_id, span_id } = data;
    return { timestamp, data: selectFields ? { timestamp, trace_id, span_id } : data };
  });
  return answer({ nextCursor: "", rows: rows.length > 0 ? rows : null });
}
