import { type ReactNode, useState } from "react";
import type { UnsettledView } from "../../../src/guard/waiting.ts";
import { post } from "../data/api.ts";
import { pathOf } from "../data/route.ts";
import { Badge } from "../parts/badge.tsx";
import { Name, Value } from "../parts/code.tsx";
import { Confirm } from "../parts/confirm.tsx";
import { money, visible } from "../parts/format.ts";
import { Card, type CardState, type Controls } from "./card.tsx";
import { isUnderWay } from "./waiting.ts";

const WORDING = {
  call: {
    title: "Outcome unknown",
    ask: "This irreversible call may or may not have taken effect. Check the system that it calls, then say which.",
    answers: [
      {
        ok: false,
        label: "It did not happen",
        sequel:
          "Its price is released and the agent may call again. If it did happen, it could then happen twice.",
      },
      { ok: true, label: "It happened", sequel: "It counts as done, and its price stays spent." },
    ],
  },
  undo: {
    title: "Undo not done",
    ask: "The run cannot go on until this undo is done. Do it by hand, then say so.",
    answers: [
      { ok: true, label: "It is undone", sequel: "The run goes on as though the undo had succeeded." },
    ],
  },
};

export function UnsettledCard({ item, state }: { item: UnsettledView; state: CardState }): ReactNode {
  const { kind, runId, callId, tool, args, price, currency, since, reason } = item;
  const { title, ask, answers } = WORDING[kind];
  const [chosen, setChosen] = useState<(typeof answers)[number] & Controls>();
  const buttons = (controls: Controls): ReactNode =>
    answers.map((answer) => (
      <button
        key={answer.label}
        type="button"
        className="button"
        onClick={() => setChosen({ ...answer, ...controls })}
      >
        {answer.label}
      </button>
    ));
  const caution = isUnderWay(item) && (
    <p className="font-medium">The agent has not reported back, and may still be at work.</p>
  );
  return (
    <>
      <Card
        state={state}
        run={item}
        since={since}
        buttons={buttons}
        badge={<Badge state="unknown">{title}</Badge>}
      >
        <div className="callout">
          <p>{ask}</p>
          {caution}
          {reason && <p className="line-clamp-6 font-medium whitespace-pre-wrap">{visible(reason)}</p>}
        </div>
        <div>
          <p className="mb-1.5 flex flex-wrap items-baseline gap-x-3">
            <Name>{tool}</Name>
            {price !== null && <span className="font-medium">costs {money(price, currency)}</span>}
          </p>
          <Value value={args ?? null} />
        </div>
      </Card>
      {chosen && (
        <Confirm
          title={`${chosen.label}?`}
          verb="Settle"
          initialNote={chosen.note}
          onClose={() => setChosen(undefined)}
          onConfirm={(note) =>
            post(pathOf(["runs", runId, "calls", callId, "settle"]), { ok: chosen.ok }, note).then(() =>
              chosen.finish("Settled"),
            )
          }
        >
          <p>
            <Name>{tool}</Name>: {chosen.sequel}
          </p>
          {caution}
        </Confirm>
      )}
    </>
  );
}
