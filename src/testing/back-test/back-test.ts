// What `check` adds up beside its verdicts: by rule, against labels, against other rules, and by task.
import { DEFAULT_SCORE, type Finding, INCONCLUSIVE_SCORE } from "../../rules/finding.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { resultText } from "../../run/values.ts";
import type { Settings } from "../../settings/settings.ts";
import { thresholdsOf } from "../../settings/thresholds.ts";
import type { Result } from "../result.ts";
import { passK, type Rate, rateOf, type Trials } from "../statistics/rates.ts";
import { RunField } from "./fields.ts";
import { type Labels, labelsOf, type Mark } from "./labels.ts";
import { type Fate, type LabelFigures, type RuleFigures, Runs, Scorecard } from "./scorecard.ts";

export interface BackTestFlags {
  good?: string;
  bad?: string;
  groupBy?: string;
}

/** The rules of `--compare`. */
export interface Rival {
  file: string;
  rules: RuleSet;
  grade: (run: Run) => Finding[];
}

export interface Figures {
  fates: Record<Fate, number>;
  rules: RuleFigures[];
  labels?: LabelFigures | undefined;
}

const CHANGES = [
  "newlyFlagged",
  "noLongerFlagged",
  "otherFate",
  "newlyCaught",
  "newlyMissed",
  "newlyWronglyStopped",
  "noLongerWronglyStopped",
] as const;
export type Change = (typeof CHANGES)[number];

export interface Groups {
  field: string;
  /** The label that marks a success. Left out, a success is a run that passes. */
  success: string | undefined;
  /** Runs without `field`, which count in no group, and grouped runs without `success`, which are not successes. */
  ungrouped: number;
  unlabelled: number;
  /** Least reliable first. */
  rates: ({ name: string } & Rate)[];
}

export interface BackTestSummary extends Partial<Figures> {
  compared?: (Figures & { file: string; changes: Record<Change, Runs> }) | undefined;
  groups?: Groups | undefined;
  passK?: number[] | undefined;
}

interface Standing {
  fate: Fate;
  marks: Mark[];
}

function changesBetween(before: Standing, now: Standing): Change[] {
  const gained = (mark: Mark): boolean => now.marks.includes(mark) && !before.marks.includes(mark);
  const changes: Record<Change, boolean> = {
    newlyFlagged: before.fate === "clean" && now.fate !== "clean",
    noLongerFlagged: before.fate !== "clean" && now.fate === "clean",
    otherFate: before.fate !== now.fate && before.fate !== "clean" && now.fate !== "clean",
    newlyCaught: gained("caught"),
    newlyMissed: gained("missed"),
    newlyWronglyStopped: gained("wronglyStopped"),
    noLongerWronglyStopped: before.marks.includes("wronglyStopped") && !now.marks.includes("wronglyStopped"),
  };
  return CHANGES.filter((change) => changes[change]);
}

function figuresOf({ fates, rules, labels }: Scorecard): Figures {
  return { fates, rules, labels };
}

export class BackTest {
  readonly #good: RunField | undefined;
  readonly #bad: RunField | undefined;
  readonly #group: RunField | undefined;
  /** Left out when there are no rules, and the label is the verdict. */
  readonly #card: Scorecard | undefined;
  readonly #rival: (Rival & { card: Scorecard; changes: Record<Change, Runs> }) | undefined;
  readonly #groups = new Map<string, Trials>();
  readonly #lacking = { ungrouped: 0, unlabelled: 0 };

  constructor(rules: RuleSet, rival: Rival | undefined, flags: BackTestFlags, { guard }: Settings) {
    const fieldOf = (flag: string, written: string | undefined): RunField | undefined =>
      written === undefined ? undefined : new RunField(flag, written);
    this.#good = fieldOf("--good", flags.good);
    this.#bad = fieldOf("--bad", flags.bad);
    this.#group = fieldOf("--group-by", flags.groupBy);
    const cardFor = (ruleSet: RuleSet): Scorecard =>
      new Scorecard(ruleSet, thresholdsOf(guard), Boolean(this.#good ?? this.#bad));
    this.#card = rules.rules.length > 0 ? cardFor(rules) : undefined;
    const changes = Object.fromEntries(CHANGES.map((change) => [change, new Runs()]));
    this.#rival = rival && { ...rival, card: cardFor(rival.rules), changes: changes as Record<Change, Runs> };
  }

  /** Counts the run in, and gives its result with what was learnt about it. */
  add(run: Run, result: Result): Result {
    const labels = labelsOf(run, this.#good, this.#bad);
    this.#addToGroup(run, this.#good ? labels.good : result.verdict === "pass");
    if (!this.#card) return this.#byLabel(run, labels);
    const now = this.#card.add(run, result.findings, labels);
    if (now.marks.length > 0) result.marks = now.marks;
    if (!this.#rival) return result;
    const { card, grade, changes } = this.#rival;
    const found = changesBetween(card.add(run, grade(run), labels), now);
    for (const change of found) changes[change].add(run.id);
    if (found.length > 0) result.changes = found;
    return result;
  }

  requireFields(): void {
    for (const field of [this.#good, this.#bad, this.#group]) field?.requireFound();
  }

  summary(): BackTestSummary {
    const rival = this.#rival;
    const rates = [...this.#groups].map(([name, { passes, attempts }]) => ({
      name,
      ...rateOf(passes, attempts),
    }));
    return {
      ...(this.#card && figuresOf(this.#card)),
      compared: rival && { file: rival.file, ...figuresOf(rival.card), changes: rival.changes },
      groups: this.#group && {
        field: this.#group.name,
        success: this.#good?.name,
        ...this.#lacking,
        rates: rates.sort((a, b) => a.rate - b.rate),
      },
      passK: passK([...this.#groups.values()]),
    };
  }

  #addToGroup(run: Run, success: boolean | undefined): void {
    if (!this.#group) return;
    const value = this.#group.in(run);
    if (value === undefined) {
      this.#lacking.ungrouped++;
      return;
    }
    if (success === undefined) this.#lacking.unlabelled++;
    const { passes, attempts } = this.#groups.get(resultText(value)) ?? { passes: 0, attempts: 0 };
    this.#groups.set(resultText(value), { passes: passes + (success ? 1 : 0), attempts: attempts + 1 });
  }

  #byLabel(run: Run, { good }: Labels): Result {
    if (good) return { name: run.id, verdict: "pass", findings: [] };
    const { name: rule } = this.#good!;
    const finding: Finding =
      good === undefined
        ? { rule, verdict: "inconclusive", score: INCONCLUSIVE_SCORE, message: `The run has no ${rule}.` }
        : {
            rule,
            verdict: "fail",
            score: DEFAULT_SCORE,
            message: `${rule} is ${resultText(this.#good!.in(run))}.`,
          };
    return { name: run.id, verdict: finding.verdict, findings: [finding] };
  }
}
