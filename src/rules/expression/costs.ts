// What a function costs in steps. It is charged before the function runs, since one call can be enough to hang.
import { charge, chargeDeeply, chargeForSize } from "./budget.ts";

type Cost = (args: unknown[]) => void;

const lengthOf = (value: unknown): number => (typeof value === "string" ? value.length : 0);
const free: Cost = () => {};
const bySize: Cost = (args) => args.forEach(chargeForSize);
const byContent: Cost = (args) => args.forEach(chargeDeeply);

/** Looking a time zone up takes as long as hundreds of loop turns. */
const ZONE_STEPS = 200;

const COSTS = new Map<string, Cost>(
  Object.entries<Cost>({
    first: free,
    last: free,
    dyn: free,
    type: free,
    size: ([value]) => Array.isArray(value) || chargeForSize(value),
    min: byContent,
    max: byContent,
    join: ([list, separator]) => {
      chargeDeeply(list);
      if (Array.isArray(list)) charge((list.length * lengthOf(separator)) / 16);
    },
    split: ([text, separator]) => charge(lengthOf(text) / (separator === "" ? 1 : 4)),
    // These two backtrack.
    lastIndexOf: ([text, sought]) => charge((lengthOf(text) * (1 + lengthOf(sought) / 16)) / 16),
    duration: ([text]) => charge(lengthOf(text) ** 3 / 64),
  }),
);

export function costOf(name: string, operands: number): Cost {
  if (/^get[A-Z]/.test(name) && (operands > 1 || name.startsWith("getDayOfYear")))
    return () => charge(ZONE_STEPS);
  return COSTS.get(name) ?? bySize;
}
