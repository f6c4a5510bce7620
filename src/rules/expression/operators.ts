import { add, multiply } from "../decimal.ts";
import { charge, chargeForSize } from "./budget.ts";
import { fieldOf, isMapping, isNumber } from "./values.ts";

/** Gives `undefined` for operands that it leaves to cel-js. */
type Operator = (left: unknown, right: unknown) => unknown;

function keysOf(mapping: Map<string, unknown> | Record<string, unknown>): string[] {
  return mapping instanceof Map ? [...mapping.keys()] : Object.keys(mapping);
}

/** Equality by value, in which 2 and 2.0 are the same at any depth. */
function same(left: unknown, right: unknown): boolean {
  if (typeof left === "string" && typeof right === "string" && left.length === right.length)
    chargeForSize(left);
  if (left === right) return true;
  if (isNumber(left) && isNumber(right))
    return Number(left) === Number(right) && typeof left !== typeof right;
  if (typeof left !== "object" || typeof right !== "object" || left === null || right === null) return false;
  charge(1);
  if (Array.isArray(left) && Array.isArray(right)) {
    charge(left.length);
    return left.length === right.length && left.every((item, index) => same(item, right[index]));
  }
  if (isMapping(left) && isMapping(right)) {
    const keys = chargeForSize(keysOf(left));
    return (
      keys.length === chargeForSize(keysOf(right)).length &&
      keys.every((key) => same(fieldOf(left, key), fieldOf(right, key)))
    );
  }
  // Timestamps and durations.
  return left.constructor === right.constructor && left.valueOf() === right.valueOf();
}

function isOpaque(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isMapping(value);
}

const equals: Operator = (left, right) => {
  if (!isOpaque(left) && !isOpaque(right)) return same(left, right);
  chargeForSize(left);
  return undefined;
};

/** Exact decimals are worked out on big integers. */
const DECIMAL_STEPS = 4;

/** Two integers stay with cel-js. Infinity and NaN would compare as false and let a call through. */
function decimal(calculate: (left: number, right: number) => number): Operator {
  return (left, right) => {
    if (!isNumber(left) || !isNumber(right)) return undefined;
    if (typeof left === "bigint" && typeof right === "bigint") return undefined;
    charge(DECIMAL_STEPS);
    const value = calculate(Number(left), Number(right));
    if (!Number.isFinite(value))
      throw new Error(right === 0 || right === 0n ? "division by zero" : "numeric overflow");
    return value;
  };
}

const plus = decimal(add);

export const OPERATORS: Partial<Record<string, Operator>> = {
  "==": equals,
  "!=": (left, right) => {
    const equal = equals(left, right);
    return equal === undefined ? undefined : !equal;
  },
  in: (item, list) =>
    Array.isArray(list) ? chargeForSize(list).some((other) => same(item, other)) : void chargeForSize(item),
  "+": (left, right) =>
    Array.isArray(left) && Array.isArray(right) ? left.concat(right) : plus(left, right),
  "-": decimal((left, right) => add(left, -right)),
  "*": decimal(multiply),
  "/": decimal((left, right) => left / right),
  "%": decimal((left, right) => left % right),
};
