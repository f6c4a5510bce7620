export type { CallOptions, GuardedRun, Tools } from "./client/guarded-run.ts";
export { Refusal, ToolFailure } from "./client/refusal.ts";
export {
  createWarden,
  type RunOptions,
  type StartOptions,
  type Warden,
  type WardenOptions,
} from "./client/warden.ts";
export type { CallAnswer, FinishAnswer, PlanAnswer, UndoEntry } from "./guard/answers.ts";
export { GuardError } from "./guard/guard-error.ts";
export type { RunView } from "./guard/views.ts";
export { InputError } from "./input/input-error.ts";
export type { Finding, Verdict } from "./rules/finding.ts";
export type { Plan, PlanStep } from "./rules/plan.ts";
