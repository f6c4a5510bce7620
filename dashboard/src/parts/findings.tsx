import type { ReactNode } from "react";
import type { Finding } from "../../../src/rules/finding.ts";
import { Mark } from "./badge.tsx";
import { Name, Pairs, Value } from "./code.tsx";
import { visible } from "./format.ts";
import { Labelled } from "./layout.tsx";
import { useMore } from "./use-more.tsx";

interface FindingsProps {
  findings: readonly Finding[];
  /** Shown beside a finding's rule. */
  beside?: (finding: Finding) => ReactNode;
}

export function Findings({ findings, beside }: FindingsProps): ReactNode {
  const [shown, more] = useMore(findings, 10);
  return (
    <>
      <ul className="space-y-2.5">
        {shown.map((finding, index) => {
          const { rule, verdict, message, expected, actual, cure, place } = finding;
          return (
            <li key={index} className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-2">
              <Mark state={verdict} label={verdict} />
              <div className="flex flex-wrap items-baseline gap-x-3 *:min-w-0">
                <Name>{rule}</Name>
                {place && (
                  <code className="text-dim">{[place.file, place.line].filter(Boolean).join(":")}</code>
                )}
                {beside?.(finding)}
              </div>
              <div className="col-start-2">
                <p className="whitespace-pre-wrap">{visible(message)}</p>
                <Pairs
                  pairs={{
                    Expected: expected && visible(expected),
                    Actual: actual && visible(actual),
                    "To fix": cure,
                  }}
                />
              </div>
            </li>
          );
        })}
      </ul>
      {more}
    </>
  );
}

/** A model's longer explanation. */
export function Account({ model, text }: { model: string; text: string }): ReactNode {
  return (
    <Labelled label={`Explained by ${model}`}>
      <Value prose value={text} />
    </Labelled>
  );
}
