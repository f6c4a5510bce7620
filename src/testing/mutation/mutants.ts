import type { Place } from "../../input/input-error.ts";
import { type Finding, verdictOf } from "../../rules/finding.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { Run } from "../../run/run.ts";
import { FAULT_KINDS, type FaultKind, faultsIn } from "./faults.ts";
import { type Proposal, Proposer } from "./propose.ts";
import { draw, lotOf } from "./random.ts";

/** A passing run to seed faults in. */
export interface Subject {
  name: string;
  run: Run;
  /** All that would be found, had the agent done this instead. */
  grade: (mutant: Run) => Finding[];
}

/** Runs that are held to the same rules, so that a new rule for one is a rule for all. */
export interface Family {
  rules: RuleSet;
  subjects: Subject[];
  /** Every passing run, those of the subjects among them. */
  peers: Run[];
  /** Where a new rule would go. */
  place: Place;
}

export interface Mutant {
  /** The scenario's name, or the run's id. */
  name: string;
  fault: FaultKind;
  description: string;
  call: number | undefined;
  /** Whether the call is to a tool that does more than read. */
  write: boolean;
  outcome: "caught" | "inconclusive" | "survived";
  /** The rules that failed, or else those that could not tell. */
  rules: string[];
  proposal?: (Proposal & { place: Place }) | undefined;
}

const OUTCOMES = { fail: "caught", inconclusive: "inconclusive", pass: "survived" } as const;

export function mutantsOf(family: Family, seed: string, perKind: number): Mutant[] {
  const { rules, subjects, peers, place } = family;
  const proposer = new Proposer(rules, peers);
  return subjects.flatMap(({ name, run, grade }) => {
    const all = faultsIn(run, rules);
    const chosen = FAULT_KINDS.flatMap((kind) =>
      draw(
        all.filter((fault) => fault.kind === kind),
        perKind,
        ({ description }) => lotOf(seed, `${name} ${description}`),
      ),
    );
    return chosen.map((fault): Mutant => {
      const { kind, description, call } = fault;
      const mutant = fault.apply();
      const findings = grade(mutant);
      const verdict = verdictOf(findings);
      const proposal = verdict === "fail" ? undefined : proposer.propose(fault, run, mutant);
      return {
        name,
        fault: kind,
        description,
        call,
        write: call !== undefined && rules.effectOf(run.toolCalls[call]!.tool) !== "read",
        outcome: OUTCOMES[verdict],
        rules: [...new Set(findings.filter((each) => each.verdict === verdict).map(({ rule }) => rule))],
        proposal: proposal && { ...proposal, place },
      };
    });
  });
}
