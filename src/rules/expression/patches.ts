// Where cel-js cannot be configured to behave as rules need, its syntax tree is changed instead.
// This is the only file that knows its internals, and the reason why its version is pinned.
import type { ASTNode } from "@marcbachmann/cel-js";
import { charge, chargeForSize } from "./budget.ts";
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
export const REPLACED = { matches: "matches_in_linear_time", timestamp: "timestamp_in_utc" } as const;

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

function onValue(node: Internals, see: (value: unknown) => unknown, steps = 0): void {
  if (node.meta.alternate) return onValue(node.meta.alternate, see, steps);
  const holder = node.meta.macro ?? node.meta;
  const { evaluate } = holder;
  holder.evaluate = (evaluator, ast, context) => {
    charge(steps);
    return see(evaluate(evaluator, ast, context));
  };
}

const SIZED_BY_OPERANDS = new Set(["+", "in", "call", "rcall", "<", "<=", ">", ">="]);
const FREE = new Set(["size", "first", "last", "has", "bind", "orValue", "or"]);

export function patchAfterCheck(root: ASTNode): void {
  walk(root, (node) => {
    const inner = internals(node);
    const operator = OPERATORS[node.op];
    if (operator) {
      const builtIn = inner.handle;
      inner.handle = (left, right, ast, evaluator) =>
        operator(left, right) ?? builtIn(left, right, ast, evaluator);
    }
    const name = node.op === "call" || node.op === "rcall" ? node.args[0] : "";
    if (LOOPS.has(name)) {
      onValue(internals(operandsOf(node)[2]!), (value) => value, 1);
    } else if (SIZED_BY_OPERANDS.has(node.op) && !FREE.has(name)) {
      for (const operand of operandsOf(node))
        if (operand.op !== "value") onValue(internals(operand), chargeForSize);
    }
  });
}
