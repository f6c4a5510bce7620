// `spanwarden/test`: hold a run to rules from a test of your own, with any runner.
export type { Run, ToolCall } from "../../run/run.ts";
export { runFromFile, runFromMessages, runFromSpans } from "./capture.ts";
export { assertRun, checkRun, matchers, type RuleMatchers, type Rules, type RunCheck } from "./check.ts";
export { recordRun, type RecordOptions, type Recording } from "./record.ts";
