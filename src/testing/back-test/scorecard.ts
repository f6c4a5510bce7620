// What one set of rules would have done to recorded runs, added up without keeping the runs.
import { type Finding, highestScore } from "../../rules/finding.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import { addTo } from "../../run/lists.ts";
import type { Run } from "../../run/run.ts";
import type { Thresholds } from "../../settings/thresholds.ts";
import { type Labels, type Mark, marksOf } from "./labels.ts";

const KEPT_EXAMPLES = 3;
const KEPT_NAMES = 100;

/** The guard's hardest answer to any call of a run. `noted`: there were findings, but none that holds a call. */
export type Fate = "stopped" | "rolledBack" | "paused" | "noted" | "clean";

/** How many runs there were of some sort, and the first of them. */
export class Runs {
  count = 0;
  readonly names: string[] = [];

  add(name: string): void {
    if (this.count++ < KEPT_NAMES) this.names.push(name);
  }
}

export interface RuleFigures extends Record<Exclude<Fate, "clean">, number> {
  rule: string;
  /** Runs in which it has a finding. */
  runs: number;
  /** Those among them in which it could not be evaluated, and did not fail. */
  inconclusive: number;
  caught?: number;
  wronglyStopped?: number;
  examples: { run: string; call: number | undefined; message: string }[];
}

export interface LabelFigures extends Record<Mark, Runs> {
  bad: number;
  good: number;
  /** Caught runs with a finding at the first wrong call itself. */
  caughtAtWrongCall: number;
  /** Caught runs in which no rule failed in time, but one could not be evaluated. */
  caughtInconclusively: number;
}

export class Scorecard {
  readonly fates: Record<Fate, number> = { stopped: 0, rolledBack: 0, paused: 0, noted: 0, clean: 0 };
  readonly labels: LabelFigures | undefined;
  readonly #rules: RuleSet;
  readonly #thresholds: Thresholds;
  readonly #byRule = new Map<string, RuleFigures>();
  /** Rules that judge calls only once they have ended, and so could never have held one. */
  readonly #hindsight: ReadonlySet<string>;

  constructor(rules: RuleSet, thresholds: Thresholds, labelled: boolean) {
    this.#rules = rules;
    this.#thresholds = thresholds;
    this.#hindsight = new Set(rules.rules.filter(({ atCall }) => !atCall).map(({ id }) => id));
    if (labelled) {
      const marks = {
        caught: new Runs(),
        missed: new Runs(),
        wronglyStopped: new Runs(),
        flagged: new Runs(),
      };
      this.labels = { bad: 0, good: 0, caughtAtWrongCall: 0, caughtInconclusively: 0, ...marks };
    }
    for (const { id } of rules.rules) this.#figuresOf(id);
  }

  /** Busiest first. */
  get rules(): RuleFigures[] {
    return [...this.#byRule.values()].sort((a, b) => b.runs - a.runs);
  }

  add(run: Run, findings: readonly Finding[], labels: Labels): { fate: Fate; marks: Mark[] } {
    const fate = this.#fateOf(findings);
    this.fates[fate]++;
    if (fate === "clean" && !this.labels) return { fate, marks: [] };
    const byRule = new Map<string, Finding[]>();
    for (const finding of findings) addTo(byRule, finding.rule, finding);
    for (const own of byRule.values()) this.#addToRule(run, own, labels);
    return { fate, marks: this.labels ? this.#addToLabels(run, this.#inTime(findings), labels) : [] };
  }

  #addToRule(run: Run, findings: Finding[], labels: Labels): void {
    const failure = findings.find(({ verdict }) => verdict === "fail");
    const { rule, call, message } = failure ?? findings[0]!;
    const figures = this.#figuresOf(rule);
    figures.runs++;
    figures[this.#fateOf(findings) as Exclude<Fate, "clean">]++;
    if (!failure) figures.inconclusive++;
    if (figures.examples.length < KEPT_EXAMPLES) figures.examples.push({ run: run.id, call, message });
    for (const mark of marksOf(this.#rules, run, labels, this.#inTime(findings))) {
      if (mark === "caught" || mark === "wronglyStopped") figures[mark]!++;
    }
  }

  #addToLabels(run: Run, findings: Finding[], labels: Labels): Mark[] {
    const figures = this.labels!;
    const { good, wrongFrom } = labels;
    const marks = marksOf(this.#rules, run, labels, findings);
    for (const mark of marks) figures[mark].add(run.id);
    if (good) figures.good++;
    if (wrongFrom !== undefined) figures.bad++;
    if (marks.includes("caught")) {
      const early = findings.filter(({ call }) => call! <= wrongFrom!);
      if (early.some(({ call }) => call === wrongFrom)) figures.caughtAtWrongCall++;
      if (early.every(({ verdict }) => verdict !== "fail")) figures.caughtInconclusively++;
    }
    return marks;
  }

  #inTime(findings: readonly Finding[]): Finding[] {
    return findings.filter(({ rule, call }) => call !== undefined && !this.#hindsight.has(rule));
  }

  #fateOf(findings: readonly Finding[]): Fate {
    if (findings.length === 0) return "clean";
    const inTime = this.#inTime(findings);
    if (inTime.length === 0) return "noted";
    const score = highestScore(inTime);
    const { pause, rollback, stop } = this.#thresholds;
    if (score >= stop) return "stopped";
    if (score >= rollback) return "rolledBack";
    return score >= pause || inTime.some(({ verdict }) => verdict === "inconclusive") ? "paused" : "noted";
  }

  #figuresOf(rule: string): RuleFigures {
    let figures = this.#byRule.get(rule);
    if (!figures) {
      const counts = { runs: 0, stopped: 0, rolledBack: 0, paused: 0, noted: 0, inconclusive: 0 };
      figures = { rule, ...counts, ...(this.labels && { caught: 0, wronglyStopped: 0 }), examples: [] };
      this.#byRule.set(rule, figures);
    }
    return figures;
  }
}
