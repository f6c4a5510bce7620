import { parseResult, resultText } from "../../run/values.ts";
import { LACKS, MissingEvidence } from "../evidence.ts";
import type { Moment } from "../moment.ts";
import { TIMESTAMP } from "./environment.ts";
import { toCel } from "./values.ts";

export interface Variable {
  type: string;
  read: (moment: Moment) => unknown;
  /** For a `let` name: what its expression mentions. */
  mentions?: ReadonlySet<string>;
}

export type Variables = ReadonlyMap<string, Variable>;

export function argumentsOf({ call }: Moment): unknown {
  if (call.args === undefined) throw new MissingEvidence(LACKS.arguments(call.tool));
  return call.args;
}

function recordedResult({ call, result }: Moment): unknown {
  if (result === undefined) throw new MissingEvidence(LACKS.result(call.tool));
  return result;
}

export function spentBefore({ history }: Moment): number {
  history.requireAllCalls();
  if (history.unpriced) throw new MissingEvidence(LACKS.arguments(history.unpriced.tool));
  return history.spent;
}

function cached(type: string, compute: (moment: Moment) => unknown): Variable {
  return { type, read: (moment) => moment.once(compute, compute) };
}

const THIS_CALL: Record<string, Variable> = {
  tool: { type: "string", read: ({ call }) => call.tool },
  args: cached("dyn", (moment) => toCel(argumentsOf(moment))),
};

/** What an expression sees before a call. `now` fixes the time, for back-tests of runs that have none. */
export function variablesBeforeCall(now: Date | undefined): Variables {
  return new Map(
    Object.entries<Variable>({
      ...THIS_CALL,
      now: {
        type: TIMESTAMP,
        read: ({ call }) => {
          if (!now && call.timeMs === undefined) throw new MissingEvidence(LACKS.time);
          return now ?? new Date(call.timeMs!);
        },
      },
      spent: { type: "double", read: spentBefore },
      calls: {
        type: "list<Call>",
        read: ({ history }) => {
          history.requireAllCalls();
          return history.calls;
        },
      },
      user_messages: {
        type: "list<string>",
        read: ({ history }) => {
          const partial = history.gaps.find((gap) => gap.missing === "spans");
          if (partial) throw new MissingEvidence(partial);
          if (history.userMessages.length === 0) throw new MissingEvidence(LACKS.messages);
          return history.userMessages;
        },
      },
    }),
  );
}

/** What `failed_when` and an undo's `args` see. */
export const VARIABLES_AFTER_CALL: Variables = new Map(
  Object.entries<Variable>({
    ...THIS_CALL,
    result: cached("dyn", (moment) => toCel(parseResult(recordedResult(moment)))),
    text: cached("string", (moment) => resultText(recordedResult(moment))),
  }),
);
