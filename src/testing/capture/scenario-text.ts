import { isDeepStrictEqual } from "node:util";
import { isNode } from "yaml";
import { InputError } from "../../input/input-error.ts";
import { type Finding, verdictOf } from "../../rules/finding.ts";
import { gradeRun } from "../../rules/grade.ts";
import type { Plan } from "../../rules/plan.ts";
import { NO_RULES, type RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { shorten } from "../../run/values.ts";
import { outlineOf } from "../outline.ts";
import { drawOutline } from "../reporters/draw-outline.ts";
import { PLAIN } from "../reporters/layout.ts";
import { printable } from "../reporters/text.ts";
import { parseScenarios } from "../scenarios/load.ts";
import { excerpt, withoutSecrets } from "../secrets.ts";
import { toYaml, type WrittenRule } from "../written-rule.ts";
import { assertionFor, assertionsToKeep, type Offence, type RuleFile } from "./assertions.ts";

export interface Incident {
  run: Run;
  /** What a guard found, and the plan and goal that it went by. Left out, the rules say what was wrong. */
  offences?: Offence[] | undefined;
  plan?: Plan | undefined;
  goal?: string | undefined;
}

export interface Wishes {
  call?: string[];
  good?: boolean;
  name?: string;
  input?: string;
}

function stepsOf(run: Run): string {
  const calls = withoutSecrets(outlineOf(run, [])).filter(({ kind }) => kind === "tool");
  return calls
    .flatMap((row) => drawOutline([row], [], { ...PLAIN, width: 120 }))
    .map((line) => `\n${line.replace("└─ ", "")}`)
    .join("");
}

/** The first offence against each rule; or the calls that the user points at. */
function offencesIn({ run, offences }: Incident, rules: RuleSet, calls: string[] | undefined): Offence[] {
  if (calls) {
    return calls.map((written) => {
      const call = /^#?\d+$/.test(written) ? Number(written.replace("#", "")) : -1;
      if (!run.toolCalls[call])
        throw new InputError(`--call ${written} is not one of the run's calls.${stepsOf(run)}`);
      return {
        rule: "",
        message: `${run.toolCalls[call].tool} should not have been called like this.`,
        call,
      };
    });
  }
  const all = offences ?? gradeRun(rules, run).filter(({ verdict }) => verdict === "fail");
  return all.filter(({ rule }, at) => all.findIndex((other) => other.rule === rule) === at);
}

/** What the user said, up to the call. */
function inputsOf({ run, goal }: Incident, upTo: number, given: string | undefined): string[] {
  if (given !== undefined) return [given];
  const end = run.steps.findIndex((step) => step.type === "call_began" && step.call === upTo);
  const said = run.steps
    .slice(0, end < 0 ? undefined : end)
    .flatMap((step) => (step.type === "user_message" ? step.text : []));
  if (said.length > 0) return said;
  if (goal !== undefined) return [goal];
  throw new InputError("The run does not record what the user said. Give it with --input.");
}

/** What the scenario, as it was written, finds in the run. `undefined` if it does not load. */
async function findingsOf(text: string, base: RuleSet, run: Run): Promise<Finding[] | undefined> {
  const [scenario] = await parseScenarios(text, "the scenario", true, base.with({ rules: [] })).catch(
    () => [],
  );
  return scenario && gradeRun(scenario.rules, run);
}

/** A scenario that fails on the run or, for a good one, passes. */
export async function scenarioText(incident: Incident, file: RuleFile, wishes: Wishes): Promise<string> {
  const { run, plan } = incident;
  const { good = false } = wishes;
  const offences = good ? [] : offencesIn(incident, file.rules, wishes.call);
  const reasons = new Map<string, Offence>();
  for (const offence of offences) {
    const rule = JSON.stringify(assertionFor(offence, run, file, plan));
    if (rule && !reasons.has(rule)) reasons.set(rule, offence);
  }
  const trace = good
    ? assertionsToKeep(run, file.rules)
    : [...reasons.keys()].map((rule) => JSON.parse(rule) as WrittenRule);
  if (trace.length === 0) {
    const cure = good
      ? "The recording is not complete enough for any rule to pass it."
      : "Nothing in this run is known to be wrong. Give --rules that it breaks, the wrong call as --call N, or --good to keep it as it is.";
    throw new InputError(cure + stepsOf(run));
  }

  const lastCall = good ? Infinity : Math.max(...[...reasons.values()].map(({ call = Infinity }) => call));
  const inputs = inputsOf(incident, lastCall, wishes.input);
  const [first] = reasons.values();
  const topic = first && (first.rule || `wrong ${run.toolCalls[first.call!]!.tool}`);
  const scenario = {
    scenario: wishes.name ?? `${topic ? `${topic} in` : "like"} run ${shorten(run.id, 40)}`,
    ...(!good && { tags: "incident" }),
    ...(inputs.length === 1 ? { input: inputs[0] } : { turns: inputs.map((input) => ({ input })) }),
    assertions: { trace },
  };
  const write = (remark: string): string =>
    toYaml(withoutSecrets(scenario), (document) => {
      document.commentBefore = ` ${printable(`Made from run ${excerpt(run.id, 100)}, on which it ${good ? "passes" : "fails"}.${remark}`)}`;
      for (const [at, { rule, message, call }] of [...reasons.values()].entries()) {
        const node = document.getIn(["assertions", "trace", at], true);
        const where = [call !== undefined && `Call #${call}`, rule].filter(Boolean).join(", ");
        if (isNode(node))
          node.commentBefore = ` ${printable(excerpt(trace[at]!.message ? where : `${where}: ${message}`, 200))}`;
      }
    });

  const text = write("");
  const findings = await findingsOf(text, file.rules, run);
  if (!findings || verdictOf(findings) !== (good ? "pass" : "fail"))
    throw new InputError("This run cannot be written down without a secret from the environment.");
  // A rule may lean on the file's `now`, `failed_when` or `tools`.
  const standsAlone = isDeepStrictEqual(findings, await findingsOf(text, NO_RULES, run));
  return standsAlone ? text : write(` Run it with --rules ${file.written.place?.file}`);
}
