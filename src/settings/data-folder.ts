import type { Settings } from "./settings.ts";

/** Where the guard's store and recorded test results are kept. */
export function dataFolder(given: string | undefined, { guard, resolvePath }: Settings): string {
  return given ?? resolvePath(guard?.data ?? ".spanwarden");
}
