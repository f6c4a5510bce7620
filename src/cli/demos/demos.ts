import type { Verdict } from "../../rules/finding.ts";

export interface DemoOptions {
  /** Only then may a provider's key be spent. */
  live: boolean;
  interrupt: AbortSignal;
}

interface DemoModule {
  /** Runs in an empty working folder that is removed afterwards. `pass` means that every claim was checked. */
  run(options: DemoOptions): Promise<Verdict>;
}

export interface Demo {
  name: string;
  summary: string;
  load(): Promise<DemoModule>;
}

export const DEMOS: readonly Demo[] = [
  {
    name: "support",
    summary: "Three bugs that a support agent's reply hides, and its trace shows",
    load: () => import("./support.ts"),
  },
  {
    name: "flight",
    summary: "A guard that pauses, rolls back and stops a flight-booking agent",
    load: () => import("./flight.ts"),
  },
];
