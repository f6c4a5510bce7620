// What a rule file says about tools: their effect, price, target, undo and way of failing.
import type { Field } from "../input/field.ts";
import { MissingEvidence } from "./evidence.ts";
import { causeOf } from "./expression/faults.ts";
import { type Condition, type Expression, Scope } from "./expression/scope.ts";
import { computedJson, fieldOf, isNumber, show } from "./expression/values.ts";
import { argumentsOf, VARIABLES_AFTER_CALL } from "./expression/variables.ts";
import type { Moment } from "./moment.ts";
import type { Outcome } from "./past-call.ts";

export type Effect = "read" | "reversible" | "irreversible";

interface Declaration {
  effect?: Effect | undefined;
  price?: Expression | undefined;
  target?: Expression | undefined;
  failedWhen?: Condition | undefined;
  undo?: { tool: string; args: Expression | undefined } | undefined;
}

/** The call that takes another back. With `problem`, its arguments could not be worked out. */
export interface UndoCall {
  tool: string;
  args: unknown;
  problem?: string;
}

const afterCall = new Scope(VARIABLES_AFTER_CALL);

function declare(field: Field, scope: Scope): Declaration {
  const { effect, undo } = field.value as { effect?: Effect; undo?: { tool: string } };
  if (undo && effect !== "reversible")
    field.at("undo").report(`Only a tool with "effect: reversible" can have an undo.`, "key");
  const compile = (where: Scope, part: Field): Expression | undefined =>
    part.value === undefined ? undefined : where.compile(part);
  return {
    effect,
    price: compile(scope, field.at("price")),
    target: compile(scope, field.at("target")),
    failedWhen: afterCall.condition(field.at("failed_when")),
    undo: undo && { tool: undo.tool, args: compile(afterCall, field.at("undo", "args")) },
  };
}

export class Tools {
  readonly declared: ReadonlyMap<string, Declaration>;
  readonly #failedWhen: Condition | undefined;

  /** `file` is a rule file that has passed its schema. */
  constructor(file: Field, scope: Scope) {
    const names = Object.keys(file.at("tools").value ?? {});
    this.declared = new Map(names.map((name) => [name, declare(file.at("tools", name), scope)]));
    this.#failedWhen = afterCall.condition(file.at("failed_when"));
  }

  /** `undefined` when the call has no price. Throws when it has one that cannot be used. */
  priceAt(moment: Moment): number | undefined {
    const price = this.#read("price", moment);
    if (price === undefined) return undefined;
    if (isNumber(price) && Number.isFinite(Number(price)) && price >= 0) return Number(price);
    throw new Error(`the price of ${moment.call.tool} is ${show(price)}, which is not a number of 0 or more`);
  }

  targetAt(moment: Moment): unknown {
    return computedJson(this.#read("target", moment));
  }

  /** Applies `failed_when` to a call that reported success. `moment` holds the result. */
  outcomeAt(moment: Moment, reportedOk: boolean): Outcome {
    const { result, call } = moment;
    const failedWhen = this.declared.get(call.tool)?.failedWhen ?? this.#failedWhen;
    try {
      return { ok: reportedOk && !failedWhen?.holds(moment), result };
    } catch (error) {
      const cause = `failed_when could not tell whether ${call.tool} succeeded: ${causeOf(error).replace(/\.$/, "")}.`;
      const cure =
        error instanceof MissingEvidence
          ? error.cure
          : "Make failed_when work on every result, for example with result.?field.orValue(…).";
      return { ok: false, result, doubt: { cause, cure } };
    }
  }

  /** `moment` holds the result of the call to take back. */
  undoAt(moment: Moment): UndoCall | undefined {
    const undo = this.declared.get(moment.call.tool)?.undo;
    if (!undo) return undefined;
    try {
      return {
        tool: undo.tool,
        args: undo.args ? computedJson(undo.args.evaluate(moment)) : argumentsOf(moment),
      };
    } catch (error) {
      return { tool: undo.tool, args: null, problem: causeOf(error) };
    }
  }

  #read(name: "price" | "target", moment: Moment): unknown {
    const expression = this.declared.get(moment.call.tool)?.[name];
    const value = expression
      ? moment.once(expression, expression.evaluate)
      : fieldOf(argumentsOf(moment), name);
    return value ?? undefined;
  }
}
