/** A step is one turn of a loop, or 16 characters or one list item handled by an operator or function. */
export const MAX_STEPS = 2_000_000;

/** Made once: an exhausted loop may meet it many times on its way out. */
const EXHAUSTED = new Error(`the expression took more than ${MAX_STEPS.toLocaleString("en-US")} steps`);

/** Evaluation is synchronous, so one counter serves whichever expression is running. */
let stepsLeft = 0;
let depth = 0;

export function charge(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw EXHAUSTED;
}

export function chargeForSize<T>(value: T): T {
  if (typeof value === "string") charge(value.length >> 4);
  else if (Array.isArray(value) || value instanceof Uint8Array) charge(value.length);
  return value;
}

/** Runs one expression. The `let` names that it reads share its budget. */
export function withinBudget<T>(evaluate: () => T): T {
  if (depth++ === 0) stepsLeft = MAX_STEPS;
  try {
    const value = evaluate();
    // `|| true` and `exists` swallow errors, this one included.
    charge(0);
    return value;
  } finally {
    depth--;
  }
}
