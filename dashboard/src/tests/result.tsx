import { type ReactNode, useMemo } from "react";
import type { Finding } from "../../../src/rules/finding.ts";
import type { AttemptView, ResultView } from "../../../src/testing/history/views.ts";
import type { TraceRow } from "../../../src/testing/history/waterfall.ts";
import { replaceRoute, useRoute } from "../data/route.ts";
import { Badge, Mark } from "../parts/badge.tsx";
import { Value } from "../parts/code.tsx";
import { Findings } from "../parts/findings.tsx";
import { count, duration, plural, visible } from "../parts/format.ts";
import { Heading, Labelled, type Parent, Panel, Tabs } from "../parts/layout.tsx";
import { TraceLink } from "../parts/trace-link.tsx";
import { Trace } from "./trace.tsx";

const MOST_POINTERS = 6;

/** A limit has a finding at each call past it. The first stands for them all, and points at every call. */
function pointersOf({ findings, trace }: AttemptView): Map<Finding, TraceRow[]> {
  const ruleOf = ({ rule, verdict, place }: Finding): string => JSON.stringify([rule, verdict, place]);
  const byRule = new Map<string, { first: Finding; rows: Set<TraceRow> }>();
  const placed = new Set<Finding>();
  for (const row of trace) {
    for (const finding of (row.findings ?? []).map((index) => findings[index]!)) {
      const group = byRule.get(ruleOf(finding)) ?? { first: finding, rows: new Set() };
      byRule.set(ruleOf(finding), group);
      group.rows.add(row);
      placed.add(finding);
    }
  }
  return new Map([
    ...[...byRule.values()].map(({ first, rows }): [Finding, TraceRow[]] => [first, [...rows]]),
    ...findings
      .filter((finding) => !placed.has(finding))
      .map((finding): [Finding, TraceRow[]] => [finding, []]),
  ]);
}

function Pointers({ rows }: { rows: TraceRow[] }): ReactNode {
  const { withQuery } = useRoute();
  const show = ({ id }: TraceRow): void => {
    replaceRoute(withQuery({ span: id }));
    document.getElementById("waterfall")!.focus();
  };
  return (
    <>
      {rows.slice(0, MOST_POINTERS).map((row) => (
        <button
          key={row.id}
          type="button"
          className="link max-w-48 truncate py-1 text-xs"
          onClick={() => show(row)}
        >
          {row.call === undefined ? row.name : `call #${row.call}`}
        </button>
      ))}
      {rows.length > MOST_POINTERS && (
        <span className="text-xs text-dim">and {count(rows.length - MOST_POINTERS)} more</span>
      )}
    </>
  );
}

function Checks({ attempt }: { attempt: AttemptView }): ReactNode {
  const { findings, judgements = [], skipped = [], notes = [] } = attempt;
  const pointers = useMemo(() => pointersOf(attempt), [attempt]);
  return (
    <Panel title="Findings" aside={findings.length > 1 && count(findings.length)}>
      <div className="space-y-3 p-4">
        {findings.length > 0 ? (
          <Findings
            findings={[...pointers.keys()]}
            beside={(finding) => <Pointers rows={pointers.get(finding)!} />}
          />
        ) : (
          <p>Every check that ran passed.</p>
        )}
        {judgements
          .filter(({ verdict }) => verdict === "pass")
          .map(({ criterion, reason }, index) => (
            <div key={index} className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-2">
              <Mark state="pass" label="pass" />
              <p>
                <code className="mr-2 font-semibold">judge</code>
                {criterion}
              </p>
              <p className="col-start-2 text-dim">{visible(reason)}</p>
            </div>
          ))}
        {[...skipped.map((check) => `Skipped ${check}`), ...notes].map((remark, index) => (
          <p key={index} className="text-dim">
            {remark}
          </p>
        ))}
      </div>
    </Panel>
  );
}

function Exchange({ attempt: { input, reply } }: { attempt: AttemptView }): ReactNode {
  return (
    <Panel title="Input and reply">
      <div className="space-y-3 p-4">
        <Labelled label="Input">
          <Value prose value={input} />
        </Labelled>
        <Labelled label="Reply">
          {reply === undefined ? (
            <p className="text-dim">The agent gave none.</p>
          ) : (
            <Value prose value={reply} />
          )}
        </Labelled>
      </div>
    </Panel>
  );
}

function usageOf({ modelCalls, toolCalls, inputTokens, outputTokens }: AttemptView): string {
  return [
    plural(toolCalls, "tool call"),
    modelCalls !== null && plural(modelCalls, "model call"),
    (inputTokens ?? outputTokens) !== null && `${count(inputTokens)} tokens in, ${count(outputTokens)} out`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function Result({
  result,
  parent,
  children,
}: {
  result: ResultView;
  parent: Parent;
  children?: ReactNode;
}): ReactNode {
  const { name, verdict, place, tags, attempts } = result;
  const { query, withQuery } = useRoute();
  const attempt =
    attempts[Number(query.attempt) - 1] ?? attempts.find((each) => each.verdict === verdict) ?? attempts[0]!;
  const tabs = attempts.map((each, index) => ({
    label: (
      <>
        <Mark state={each.verdict} label={each.verdict} /> Attempt {index + 1}
      </>
    ),
    current: each === attempt,
    href: withQuery({ attempt: index + 1, span: "" }),
  }));
  const facts = (
    <>
      <Badge state={verdict} />
      {place && <code>{[place.file, place.line].filter(Boolean).join(":")}</code>}
      {attempt.durationMs !== undefined && <span>took {duration(attempt.durationMs)}</span>}
      {tags && tags.length > 0 && <span>tags: {tags.join(", ")}</span>}
      {attempt.traceId && <code>trace {attempt.traceId}</code>}
    </>
  );
  const exchanged = attempt.input !== undefined;
  return (
    <>
      <Heading title={visible(name)} parent={parent} facts={facts}>
        <TraceLink traceId={attempt.traceId} url={attempt.traceUrl} />
      </Heading>
      {attempts.length > 1 && <Tabs label="Attempts" tabs={tabs} />}
      <div className={`grid grid-cols-1 gap-4 ${exchanged ? "lg:grid-cols-[minmax(0,1fr)_26rem]" : ""}`}>
        <Checks attempt={attempt} />
        {exchanged && <Exchange attempt={attempt} />}
      </div>
      <Panel title="Trace" aside={attempt.trace.length > 0 && usageOf(attempt)}>
        <Trace key={attempts.indexOf(attempt)} rows={attempt.trace} findings={attempt.findings} />
      </Panel>
      {children}
    </>
  );
}
