import type { Doubt } from "../result.ts";

/** One thing that `doctor` looked at. `limited` works, but leaves some rules inconclusive or slow. */
export interface Check {
  name: string;
  status: "ok" | "limited" | "broken";
  detail: string;
  cure?: string | undefined;
}

export function ok(name: string, detail: string): Check {
  return { name, status: "ok", detail };
}

export function limited(name: string, { cause, cure }: Doubt): Check {
  return { name, status: "limited", detail: cause, cure };
}

export function broken(name: string, { cause, cure }: Doubt): Check {
  return { name, status: "broken", detail: cause, cure };
}
