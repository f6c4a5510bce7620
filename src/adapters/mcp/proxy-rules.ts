// The rules, as far as a proxy can hold a run to them.
import type { Field } from "../../input/field.ts";
import { formatPlace, InputError, type Place } from "../../input/input-error.ts";
import { readText } from "../../input/read-text.ts";
import { didYouMean } from "../../input/spelling.ts";
import { parseYaml } from "../../input/yaml.ts";
import { parsePlan, type Plan } from "../../rules/plan.ts";
import { compileRuleFile, NO_RULES, type RuleSet, withPlan } from "../../rules/rule-set.ts";
import { mentionsOfTools } from "../../rules/rule.ts";
import type { Effect } from "../../rules/tools.ts";
import { argumentNamesOf, type ServerTools } from "./catalog.ts";
import { log } from "./log.ts";
import { fieldsOf } from "./message.ts";

const UNSEEN: Record<string, string> = {
  user_messages: "the user's messages",
  seen: "the user's messages, for seen()",
  usage: "model calls and their tokens",
  spans: "spans",
};

/** A part of a rule file or a plan, and the names that it uses. */
interface Usage {
  subject: string;
  place: Place | undefined;
  /** The tools whose arguments it reads. Left out, it reads any tool's. */
  tools: readonly string[] | undefined;
  mentions: readonly string[];
}

function declarationUsages({ tools }: RuleSet, file: Field): Usage[] {
  return [...tools.declared].map(([tool, { price, target, failedWhen, undo }]) => ({
    subject: `The entry for ${tool}`,
    place: file.at("tools", tool).place,
    tools: [tool],
    mentions: [
      ...mentionsOfTools(undo ? [tool, undo.tool] : [tool]),
      ...[price, target, failedWhen, undo?.args].flatMap((expression) => [...(expression?.mentions ?? [])]),
    ],
  }));
}

function stepUsages({ steps }: Plan, { scope }: RuleSet, file: Field): Usage[] {
  return steps.map(({ id, expectedTool, constraints: { require } = {} }, index) => ({
    subject: `Step "${id}"`,
    place: file.at("steps", index).place,
    tools: [expectedTool],
    mentions: [
      ...mentionsOfTools([expectedTool]),
      ...(require === undefined ? [] : scope.compileSource(String(require)).mentions),
    ],
  }));
}

function unseenBy({ mentions }: Usage): string | undefined {
  // Beside other names, `usage` or `spans` can only be a `let` name.
  const needs = mentions.filter((name) => mentions.length === 1 || (name !== "usage" && name !== "spans"));
  return needs.find((name) => Object.hasOwn(UNSEEN, name));
}

function* mismatchesOf({ mentions, tools: own }: Usage, tools: ServerTools): Generator<string> {
  const definitions = (own ?? [...tools.keys()])
    .map((name) => tools.get(name))
    .filter((tool) => tool !== undefined);
  const known = definitions.flatMap(argumentNamesOf);
  const takesAny = definitions.some(({ inputSchema }) => {
    const { properties, additionalProperties = !properties } = fieldsOf(inputSchema);
    return additionalProperties !== false;
  });
  for (const mention of mentions) {
    const name = mention.slice("tool ".length);
    if (mention.startsWith("tool ") && !tools.has(name))
      yield `names the tool "${name}", which the server does not have.${didYouMean(name, tools.keys())}`;
    if (mention.startsWith("args.") && definitions.length > 0 && !takesAny && !known.includes(name)) {
      const which = own ? `${own.join(" or ")} does not have` : "no tool of the server has";
      yield `reads the argument "${name}", which ${which}.${didYouMean(name, known)}`;
    }
  }
}

export class ProxyRules {
  readonly ruleSet: RuleSet;
  readonly plan: Plan | undefined;
  readonly #usages: Usage[] = [];
  readonly #hints = new Map<string, Effect>();
  readonly #reported = new Set<string>();

  /** Throws an `InputError` for rules that could never be evaluated from tool calls alone. */
  constructor(files: { rules: string | undefined; plan: string | undefined }) {
    const [ruleFile, planFile] = [files.rules, files.plan].map((file) =>
      file === undefined ? undefined : parseYaml(readText(file), file),
    );
    this.ruleSet = (ruleFile ? compileRuleFile(ruleFile) : NO_RULES).with({ hints: this.#hints });
    if (ruleFile) this.#usages = declarationUsages(this.ruleSet, ruleFile);
    for (const { id, place, tools, mentions } of this.ruleSet.rules)
      this.#usages.push({ subject: `Rule ${id}`, place, tools, mentions: [...mentions] });
    if (planFile) {
      this.plan = parsePlan(planFile);
      withPlan(this.ruleSet, this.plan, planFile);
      this.#usages = this.#usages.concat(stepUsages(this.plan, this.ruleSet, planFile));
    }

    const problems = this.#usages.flatMap((usage) => {
      const unseen = unseenBy(usage);
      if (!unseen) return [];
      const message = `${usage.subject} needs ${UNSEEN[unseen]}, and an MCP proxy sees only tool calls. Keep it in a file for "spanwarden test", or guard the agent with the library.`;
      return { place: usage.place, message };
    });
    if (problems.length > 0) throw new InputError(problems);
  }

  /** Takes the server's word for the effect of a tool that the rule file does not declare. */
  takeHint(tool: string, tools: ServerTools): void {
    const { readOnlyHint } = fieldsOf(tools.get(tool)?.annotations);
    if (typeof readOnlyHint === "boolean") this.#hints.set(tool, readOnlyHint ? "read" : "irreversible");
    else this.#hints.delete(tool);
  }

  readsArgumentsOf(tool: string): boolean {
    return this.#usages.some(
      ({ tools, mentions }) =>
        (!tools || tools.includes(tool)) && mentions.some((name) => /^args(?:\.|$)/.test(name)),
    );
  }

  /** A rule on a misspelt name guards nothing. Each is reported once. */
  reportMismatches(tools: ServerTools): void {
    for (const usage of this.#usages) {
      for (const mismatch of mismatchesOf(usage, tools)) {
        const line = `${usage.place ? `${formatPlace(usage.place)}: ` : ""}${usage.subject} ${mismatch}`;
        if (!this.#reported.has(line)) log(line);
        this.#reported.add(line);
      }
    }
  }
}
