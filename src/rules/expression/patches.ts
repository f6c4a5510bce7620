// Where cel-js cannot be configured to behave as rules need, its syntax tree is changed instead.
// This is the only file that knows its internals, and the reason why its version is pinned.
import type { ASTNode } from "@marcbachmann/cel-js";
import { charge, chargeForSize } from "./budget.ts";
import { costOf } from "./costs.ts";
import { OPERATORS } from "./operators.ts";
import { LOOPS, operandsOf, walk } from "./syntax-tree.ts";

type Hook = (...args: unknown[]) => unknown;

interface Internals {
  meta: { check: Hook; evaluate: Hook; alternate?: Internals; macro?: { evaluate: Hook } };
  handle: Hook;
  left?: { checkedType?: { name: string } };
  right?: { checkedType?: { name: string } };
}

/** Built-in functions cannot be overridden, so calls to them are sent to ours. */
export const REPLACED = {
  matches: "matches_in_linear_time",
  timestamp: "timestamp_in_utc",
  getDayOfYear: "getDayOfYear_on_any_host",
} as const;

function mix(operator: string, ...types: [left: string, right: string]): boolean {
  const [left, right] = types.map((type) => type.replace(/\b(?:int|double)\b/g, "number"));
  if (operator === "in") return right === `list<${left}>`;
  if (["?:", "==", "!="].includes(operator)) return left === right || types.includes("null");
  return left === right && (left === "number" || (operator === "+" && left === "list<number>"));
}

function internals(node: ASTNode): Internals {
  return node as unknown as Internals;
}

/** Lets integers, decimals and null meet where cel-js would refuse them when it checks types. */
function loosenTypes(node: ASTNode): void {
  const inner = internals(node);
  const { check } = inner.meta;
  inner.meta.check = (checker, ...rest) => {
    const { boolType, dynType, intType } = checker as Record<string, unknown>;
    try {
      const type = check(checker, ...rest);
      // cel-js takes `args.count * 2` for an integer, but every number in JSON is a decimal.
      return type === intType && ![inner.left, inner.right].every((side) => side?.checkedType === intType)
        ? dynType
        : type;
    } catch (error) {
      const [left, right] = [inner.left, inner.right].map((side) => side?.checkedType?.name);
      if (left === undefined || right === undefined || !mix(node.op, left, right)) throw error;
      return ["in", "==", "!="].includes(node.op) ? boolType : dynType;
    }
  };
}

export function patchBeforeCheck(root: ASTNode): void {
  walk(root, (node) => {
    if (node.op === "?:" || node.op in OPERATORS) loosenTypes(node);
    if ((node.op === "call" || node.op === "rcall") && Object.hasOwn(REPLACED, node.args[0])) {
      node.args[0] = REPLACED[node.args[0] as keyof typeof REPLACED];
    }
  });
}

function around(node: Internals, wrap: (evaluate: Hook) => Hook): void {
  if (node.meta.alternate) return around(node.meta.alternate, wrap);
  const holder = node.meta.macro ?? node.meta;
  holder.evaluate = wrap(holder.evaluate);
}

const PARTS_IN_A_STEP = 8;
/** `exists` and `all` go on after an error, and making one is slow. */
const ERROR_STEPS = 50;

function chargeTurns([items, , ...body]: readonly ASTNode[]): void {
  for (const node of body) {
    let parts = 0;
    walk(node, () => parts++);
    const steps = Math.ceil(parts / PARTS_IN_A_STEP);
    around(internals(node), (evaluate) => (evaluator, ast, context) => {
      charge(steps);
      try {
        return evaluate(evaluator, ast, context);
      } catch (error) {
        charge(ERROR_STEPS);
        throw error;
      }
    });
  }
  // A mapping's keys are listed before the first turn.
  around(internals(items!), (evaluate) => (evaluator, ast, context) => {
    const value = evaluate(evaluator, ast, context);
    return Array.isArray(value) ? value : chargeForSize(value);
  });
}

function chargeFunction(inner: Internals, name: string, operands: number): void {
  const [builtIn, cost] = [inner.handle, costOf(name, operands)];
  inner.handle = (args, second, third) => {
    cost(args as unknown[]);
    const value = builtIn(args, second, third);
    // double("NaN") would compare as false with everything, and so slip past a `when`.
    if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`${name} gave ${value}`);
    return value;
  };
}

const SIZED_BY_OPERANDS = new Set(["+", "<", "<=", ">", ">="]);

export function patchAfterCheck(root: ASTNode): void {
  walk(root, (node) => {
    const inner = internals(node);
    if (node.op === "call" || node.op === "rcall") {
      const [name] = node.args;
      if (LOOPS.has(name)) chargeTurns(operandsOf(node));
      else if (!inner.meta.macro && !inner.meta.alternate)
        chargeFunction(inner, name, operandsOf(node).length);
      return;
    }
    const [operator, sized, builtIn] = [OPERATORS[node.op], SIZED_BY_OPERANDS.has(node.op), inner.handle];
    if (!operator && !sized) return;
    inner.handle = (left, right, ast, evaluator) => {
      if (sized) {
        chargeForSize(left);
        chargeForSize(right);
      }
      return operator?.(left, right) ?? builtIn(left, right, ast, evaluator);
    };
  });
}
