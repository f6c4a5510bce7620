import type { ReactNode } from "react";
import type { Finding } from "../../../src/rules/finding.ts";
import type { TraceRow } from "../../../src/testing/history/waterfall.ts";
import { replaceRoute, useRoute } from "../data/route.ts";
import { Name, Pairs, Value } from "../parts/code.tsx";
import { Findings } from "../parts/findings.tsx";
import { count, duration, visible } from "../parts/format.ts";
import { Empty, Labelled } from "../parts/layout.tsx";
import { Waterfall } from "./waterfall.tsx";

function SpanDetail({ row, findings }: { row: TraceRow; findings: readonly Finding[] }): ReactNode {
  const {
    id,
    kind,
    name,
    startMs,
    durationMs,
    failed,
    model,
    inputTokens,
    outputTokens,
    args,
    result,
    text,
    attributes,
  } = row;
  const recorded = (label: string, value: unknown): ReactNode => (
    <Labelled label={label}>
      {value === undefined ? <p className="text-dim">Not recorded</p> : <Value value={value} />}
    </Labelled>
  );
  return (
    <section
      aria-label="Selected span"
      tabIndex={0}
      className="space-y-3 border-line p-4 -outline-offset-2 max-lg:border-t lg:max-h-122.5 lg:overflow-y-auto lg:border-l"
    >
      <h3>
        <Name>{name}</Name> {failed && <span className="ml-2 font-medium text-bad">failed</span>}
      </h3>
      {row.findings && (
        <div className="rounded-md bg-bad/7 px-3 py-2.5">
          <Findings findings={row.findings.map((index) => findings[index]!)} />
        </div>
      )}
      {kind === "tool" && recorded("Arguments", args)}
      {kind === "tool" && recorded("Result", result)}
      {text && <Value prose value={text} />}
      <Pairs
        pairs={{
          Model: model,
          Tokens: kind === "model" && `${count(inputTokens)} in, ${count(outputTokens)} out`,
          Time: startMs !== undefined && `${duration(durationMs)}, from ${duration(startMs)}`,
          Span: attributes && <code>{id}</code>,
        }}
      />
      {attributes && attributes.length > 0 && (
        <details open={kind !== "tool"}>
          <summary className="label w-fit py-1">Attributes</summary>
          <dl className="space-y-1.5 font-mono text-xs wrap-anywhere">
            {attributes.map(([attribute, value], index) => (
              <div key={index}>
                <dt className="text-dim">{attribute}</dt>
                <dd className="whitespace-pre-wrap">{visible(value)}</dd>
              </div>
            ))}
          </dl>
        </details>
      )}
    </section>
  );
}

export function Trace({ rows, findings }: { rows: TraceRow[]; findings: readonly Finding[] }): ReactNode {
  const { query, withQuery } = useRoute();
  if (rows.length === 0) return <Empty title="No spans arrived" />;
  const selected =
    rows.find(({ id }) => id === query.span) ??
    rows.find((row) => row.findings) ??
    rows.find(({ kind }) => kind === "tool") ??
    rows[0]!;
  return (
    <div className="grid grid-cols-1 lg:grid-cols-[minmax(0,1fr)_26rem]">
      <Waterfall
        rows={rows}
        selected={rows.indexOf(selected)}
        onSelect={({ id }) => replaceRoute(withQuery({ span: id }))}
      />
      <SpanDetail key={selected.id} row={selected} findings={findings} />
    </div>
  );
}
