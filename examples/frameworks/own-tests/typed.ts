// Never run. It compiles only while the matcher can be declared as the manual says.
import { expect as jestExpect } from "@jest/globals";
import { matchers, type RuleMatchers, runFromMessages } from "spanwarden/test";
import { expect } from "vitest";

declare module "vitest" {
  interface Matchers extends RuleMatchers {}
}
declare module "expect" {
  interface Matchers<R> extends RuleMatchers<R> {}
}

expect.extend(matchers);
expect(runFromMessages([])).toFollowRules("rules.yaml");
jestExpect.extend(matchers);
jestExpect(runFromMessages([])).not.toFollowRules([{ max_tool_repeats: 2 }]);
