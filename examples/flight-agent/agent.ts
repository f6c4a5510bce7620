import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type CallAnswer, type Plan, Refusal, type RunView, type Warden } from "spanwarden";
import { Airline } from "./airline.ts";
import { type Choice, type Notes, REQUEST, type Scene, scriptedChooser } from "./scripted-chooser.ts";

export { type Scene, SCENES } from "./scripted-chooser.ts";

// This module runs from dist/, and the two files stay beside its source.
const FOLDER = path.join(
  createRequire(import.meta.url).resolve("spanwarden/package.json"),
  "../examples/flight-agent",
);
export const RULES_PATH = path.join(FOLDER, "rules.yaml");
const PLAN = JSON.parse(readFileSync(path.join(FOLDER, "plan.json"), "utf8")) as Plan;

export interface SceneOptions {
  /** Called as soon as the run exists. */
  onStart?: ((runId: string) => void) | undefined;
  onDecision?: ((answer: CallAnswer, choice: Choice) => void) | undefined;
  /** The trace for the guard's spans to join. The default is the active span's. */
  traceparent?: string | undefined;
  /** A wait before each call, so that a person can follow. */
  paceMs?: number | undefined;
  /** Aborting withdraws a paused call, finishes the run and rejects. */
  signal?: AbortSignal | undefined;
}

function withResult(notes: Notes, { tool, args }: Choice, result: object): Notes {
  if (tool === "select_flight") return { offers: notes.offers, flight: args.flight, ...result };
  return { ...notes, ...result, booked: tool === "book_flight" };
}

/** Plays one scene on a warden that has the rules at `RULES_PATH`. At a pause it waits for a person. */
export async function runScene(
  warden: Warden,
  scene: Scene,
  { onStart, onDecision, paceMs = 0, signal, traceparent }: SceneOptions = {},
): Promise<{ run: RunView; airline: Airline }> {
  const airline = new Airline();
  const choose = scriptedChooser(scene);
  const ruledOut = new Set<string>();
  let notes: Notes = {};

  // With the tools in hand, the library runs a rollback's undos itself.
  const run = await warden.startRun({
    agent: "flight-agent",
    plan: PLAN,
    tools: airline.tools,
    ...(traceparent && { traceparent }),
  });
  onStart?.(run.id);

  /** Whether the run goes on. */
  async function attempt(choice: Choice): Promise<boolean> {
    try {
      const tool = airline.tools[choice.tool] as (args: unknown) => object;
      await run.call(choice.tool, choice.args, tool, {
        state: (result) => (notes = withResult(notes, choice, result)),
        onDecision: (answer) => onDecision?.(answer, choice),
        signal,
      });
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // An agent with a real model would give it `error.message`, which says what would pass.
      if (choice.args.flight) ruledOut.add(choice.args.flight);
      notes = (error.state ?? {}) as Notes;
      return error.decision === "rollback";
    }
  }

  try {
    await run.userMessage(REQUEST);
    for (let choice = choose(notes, ruledOut); choice; choice = choose(notes, ruledOut)) {
      await sleep(paceMs, undefined, { signal });
      if (!(await attempt(choice))) break;
    }
  } finally {
    await run.finish();
  }
  return { run: await run.view(), airline };
}
