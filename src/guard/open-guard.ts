// Puts a guard together from the settings. `createWarden`, `serve`, `proxy` and `approve` all start here.
import { Field } from "../input/field.ts";
import { readText } from "../input/read-text.ts";
import { openModel } from "../llm/model.ts";
import { compileRuleFile, parseRuleFile, RuleSet } from "../rules/rule-set.ts";
import { dataFolder } from "../settings/data-folder.ts";
import { guardSchema } from "../settings/guard.ts";
import { loadSettings, type ResolvedSettings, type Settings } from "../settings/settings.ts";
import { type Thresholds, thresholdsOf } from "../settings/thresholds.ts";
import { openStore } from "../store/open-store.ts";
import { Guard } from "./guard.ts";
import { attachSignoz } from "./outside/signoz.ts";
import { attachTelemetry } from "./outside/telemetry.ts";
import { attachWebhook } from "./outside/webhook.ts";
import { Policy } from "./policy.ts";

/** Each of these overrides the settings file. */
export interface GuardOptions {
  /** A rule file's path, or its content as an object. */
  rules?: string | object | undefined;
  /** The folder of the store. The default is `.spanwarden`. */
  data?: string | undefined;
  /** A postgres:// address, in place of the embedded store. The default is `SPANWARDEN_STORE`. */
  store?: string | undefined;
  /** The most that a run may spend without an approval, whatever its plan says. */
  maxBudget?: number | undefined;
  thresholds?: Partial<Thresholds> | undefined;
  /** Record decisions, and block nothing. */
  shadow?: boolean | undefined;
  /** Seconds until an unanswered approval counts as rejected. */
  approvalTimeout?: number | undefined;
  /** Let arguments and results reach telemetry, the model and the webhook. */
  shareContent?: boolean | undefined;
  /** The settings file. The default is `spanwarden.yaml`, if there is one. */
  config?: string | undefined;
}

export function resolveSettings(options: GuardOptions): ResolvedSettings {
  const settings = loadSettings(options.config);
  const written = settings.guard ?? {};
  const given = Object.entries({
    data: dataFolder(options.data, settings),
    store: options.store ?? (process.env.SPANWARDEN_STORE || undefined),
    max_budget: options.maxBudget,
    thresholds: options.thresholds && { ...written.thresholds, ...options.thresholds },
    shadow: options.shadow,
    approval_timeout: options.approvalTimeout,
    share_content: options.shareContent,
  }).filter(([, value]) => value !== undefined);
  const guard = new Field({ ...written, ...Object.fromEntries(given) }).parseOrThrow(guardSchema);
  return { ...settings, guard: guard as ResolvedSettings["guard"] };
}

function loadRules(rules: GuardOptions["rules"], settings: Settings): RuleSet | undefined {
  const source = rules ?? (settings.rules && settings.resolvePath(settings.rules));
  if (typeof source === "string") return parseRuleFile(readText(source), source);
  return source === undefined || source instanceof RuleSet ? source : compileRuleFile(new Field(source));
}

export async function openGuard(options: GuardOptions, settings = resolveSettings(options)): Promise<Guard> {
  const {
    max_budget: maxBudget,
    shadow,
    approval_timeout: timeout,
    share_content: shareContent,
  } = settings.guard;
  const policy = new Policy({
    rules: loadRules(options.rules, settings),
    thresholds: thresholdsOf(settings.guard),
    approvalTimeoutMs: timeout && timeout * 1000,
    maxBudget,
    shadow,
  });
  const model = openModel(settings);
  const guard = new Guard({
    policy,
    model,
    shareContent,
    prices: settings.prices,
    store: await openStore(settings.guard),
  });
  try {
    await attachTelemetry(guard, settings);
    attachWebhook(guard, settings);
    await attachSignoz(guard, settings);
  } catch (error) {
    await guard.close();
    throw error;
  }
  return guard;
}
