import { History } from "../rules/history.ts";
import { Moment } from "../rules/moment.ts";
import type { Outcome } from "../rules/past-call.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import type { ToolCall } from "../run/run.ts";

/** How a recorded call ended, once the rules' `failed_when` has had its say. */
export function outcomeOf({ tools }: RuleSet, call: ToolCall): Outcome {
  return tools.outcomeAt(new Moment(new History({}), call, call.result), call.ok);
}
