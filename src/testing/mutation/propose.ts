import { type Verdict, verdictOf } from "../../rules/finding.ts";
import { gradeRun } from "../../rules/grade.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { compileAlone, type WrittenRule } from "../written-rule.ts";
import { Candidates } from "./candidates.ts";
import type { Fault } from "./faults.ts";

export interface Proposal {
  rule: WrittenRule;
  /** How many of the other passing runs would not pass it. */
  alsoFlags: number;
}

interface Trial {
  verdictOn: (run: Run) => Verdict;
  alsoFlags?: number;
}

/** Finds rules for one place: a rule file, a scenario or a turn. */
export class Proposer {
  readonly #rules: RuleSet;
  readonly #peers: readonly Run[];
  readonly #candidates: Candidates;
  readonly #trials = new Map<string, Trial>();

  constructor(rules: RuleSet, peers: readonly Run[]) {
    this.#rules = rules;
    this.#peers = peers;
    this.#candidates = new Candidates(rules, peers);
  }

  /** Of the candidates that pass the run and fail its mutant, the one that the fewest passing runs break. */
  propose(fault: Fault, run: Run, mutant: Run): Proposal | undefined {
    let best: Proposal | undefined;
    for (const rule of this.#candidates.for(fault, run)) {
      const trial = this.#trialOf(rule);
      if (trial.verdictOn(mutant) !== "fail" || trial.verdictOn(run) !== "pass") continue;
      trial.alsoFlags ??= this.#peers.filter((peer) => trial.verdictOn(peer) !== "pass").length;
      if (!best || trial.alsoFlags < best.alsoFlags) best = { rule, alsoFlags: trial.alsoFlags };
      if (best.alsoFlags === 0) break;
    }
    return best;
  }

  #trialOf(rule: WrittenRule): Trial {
    const key = JSON.stringify(rule);
    let trial = this.#trials.get(key);
    if (!trial) {
      const alone = compileAlone(rule, this.#rules);
      trial = { verdictOn: (run) => (alone ? verdictOf(gradeRun(alone, run)) : "inconclusive") };
      this.#trials.set(key, trial);
    }
    return trial;
  }
}
