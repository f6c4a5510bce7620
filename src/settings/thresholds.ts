import { InputError } from "../input/input-error.ts";
import type { GuardSettings } from "./guard.ts";

/** The lowest score of each decision. */
export type Thresholds = Record<"pause" | "rollback" | "stop", number>;

export function thresholdsOf(settings?: GuardSettings): Thresholds {
  const { pause = 40, rollback = 70, stop = 90 } = settings?.thresholds ?? {};
  if (pause > rollback || rollback > stop) {
    throw new InputError(
      `The thresholds must not fall from pause to rollback to stop, but are ${pause}, ${rollback} and ${stop}.`,
    );
  }
  return { pause, rollback, stop };
}
