import { isPlainObject } from "../../run/values.ts";

/** A step is one turn of a short loop, or 16 characters or one list item handled by an operator or function. */
export const MAX_STEPS = 2_000_000;

/** Made once: an exhausted loop may meet it many times on its way out. */
const EXHAUSTED = new Error(`the expression took more than ${MAX_STEPS.toLocaleString("en-US")} steps`);

/** Evaluation is synchronous, so one counter serves whichever expression is running. */
let stepsLeft = 0;
let depth = 0;
const paidFor = new Set<string>();

export function charge(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw EXHAUSTED;
}

/** For work that is kept. It is charged in every evaluation, so that a verdict never depends on a cache. */
export function chargeOnce(work: string, steps: number): void {
  if (!paidFor.has(work)) charge(steps);
  paidFor.add(work);
}

export function chargeForSize<T>(value: T): T {
  if (typeof value === "string") charge(value.length >> 4);
  else if (Array.isArray(value) || value instanceof Uint8Array) charge(value.length);
  else if (value instanceof Map) charge(value.size);
  else if (isPlainObject(value)) charge(Object.keys(value).length);
  return value;
}

/** A list may hold another many times over, so a value that was cheap to build can be endless to read. */
export function chargeDeeply(value: unknown): void {
  chargeForSize(value);
  if (Array.isArray(value) || value instanceof Map) value.forEach(chargeDeeply);
  else if (isPlainObject(value)) Object.values(value).forEach(chargeDeeply);
}

/** Runs one expression. The `let` names that it reads share its budget. */
export function withinBudget<T>(evaluate: () => T): T {
  if (depth++ === 0) {
    stepsLeft = MAX_STEPS;
    if (paidFor.size > 0) paidFor.clear();
  }
  try {
    const value = evaluate();
    // `|| true` and `exists` swallow errors, this one included.
    charge(0);
    return value;
  } finally {
    depth--;
  }
}
