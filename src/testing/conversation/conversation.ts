import { randomUUID } from "node:crypto";
import type { Finding } from "../../rules/finding.ts";
import { gradeRun } from "../../rules/grade.ts";
import type { Message } from "../agents/agent.ts";
import { Attempt, type Harness, type Trial } from "../attempt.ts";
import { keepingReasons } from "../grade-output.ts";
import type { Material } from "../material.ts";
import { inconclusive, INTERRUPTED, type Outcome } from "../result.ts";
import type { Scenario } from "../scenarios/load.ts";
import type { LooseCall } from "../spans/evidence.ts";
import { gradeReplies, wholeMaterial, wholeOutcome } from "./whole.ts";

/** One attempt at a scenario of several turns. Each turn is a request and a trace of its own. */
export class Conversation implements Trial {
  readonly #id = randomUUID();
  readonly #scenario: Scenario;
  readonly #harness: Harness;
  readonly #onChange: () => void;
  readonly #turns: Attempt[] = [];
  readonly #judgements: NonNullable<Material["judgements"]> = [];
  #ofReplies: Finding[] | undefined;
  #interrupted = false;

  constructor(scenario: Scenario, harness: Harness, onChange: () => void) {
    this.#scenario = scenario;
    this.#harness = harness;
    this.#onChange = onChange;
  }

  get activity(): string | undefined {
    if (this.#interrupted) return undefined;
    const busy = this.#turns.findLastIndex(({ activity }) => activity);
    if (busy >= 0) return `turn ${busy + 1}: ${this.#turns[busy]!.activity}`;
    return this.#ofReplies ? undefined : "checking the replies";
  }

  /** A turn waits for the reply before it, but not for that turn's trace. */
  async ask(): Promise<void> {
    const { turns, rules } = this.#scenario;
    let history: Message[] = [];
    for (const exchange of turns!) {
      const turn = { id: this.#id, history, traced: rules.rules.length > 0 };
      const attempt = new Attempt(exchange, this.#harness, this.#onChange, turn);
      this.#turns.push(attempt);
      await attempt.ask();
      if (this.#interrupted) return;
      const { output } = attempt;
      if (output === undefined) break;
      history = [
        ...history,
        { role: "user", content: exchange.input },
        { role: "assistant", content: output },
      ];
    }
    const judge = keepingReasons(this.#harness.judge, this.#judgements);
    void gradeReplies(this.#scenario, this.material().turns!, judge).then((findings) => {
      this.#ofReplies = findings;
      this.#onChange();
    });
  }

  stop(): void {
    if (this.activity) this.#interrupted = true;
    for (const turn of this.#turns) turn.stop();
  }

  outcome(looseCalls?: readonly LooseCall[]): Outcome {
    return wholeOutcome(
      this.#scenario,
      this.material(looseCalls),
      this.#turns.map((turn) => turn.outcome(looseCalls)),
      this.#ofReplies ?? [inconclusive("interrupted", INTERRUPTED)],
      this.#harness.source.store?.grade ?? gradeRun,
    );
  }

  material(looseCalls?: readonly LooseCall[]): Material {
    const turns = this.#turns.map((turn) => turn.material(looseCalls));
    return { ...wholeMaterial(this.#id, turns, this.#scenario.turns!.length), judgements: this.#judgements };
  }
}
