import { readText } from "../input/read-text.ts";
import { NO_RULES, parseRuleFile, type RuleSet } from "../rules/rule-set.ts";
import type { Settings } from "../settings/settings.ts";

/** The rule file that `--rules` names, else the one in the settings. */
export function sharedRulesFile(flag: string | undefined, settings: Settings): string | undefined {
  return flag ?? (settings.rules && settings.resolvePath(settings.rules));
}

export function loadSharedRules(flag: string | undefined, settings: Settings): RuleSet {
  const file = sharedRulesFile(flag, settings);
  return file === undefined ? NO_RULES : parseRuleFile(readText(file), file);
}
