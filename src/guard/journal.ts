// Runs steps against the store: catch up, decide, append at the expected position, and only then answer.
import { messageOf } from "../run/values.ts";
import type { Append, Entry, Mark, Store } from "../store/store.ts";
import { applyEvent } from "./apply-event.ts";
import type { GuardEvent, JournalEntry, RunStarted } from "./events.ts";
import { countEvent } from "./figures.ts";
import { GuardError } from "./guard-error.ts";
import type { Policy } from "./policy.ts";
import { newApprovalId } from "./run-ids.ts";
import type { RunState } from "./run-state.ts";
import { expireApprovals } from "./steps/approvals.ts";
import type { Draft } from "./steps/draft.ts";
import { runSummary } from "./views.ts";

/** Runs beyond this are dropped from memory, least recently used first, and replayed when next needed. */
const MOST_KEPT = 2000;

/** Told of each append that this process makes, with the state that it left. It must not block or throw. */
export type Observer = (state: RunState, entry: JournalEntry) => void;

interface Loaded {
  state: RunState;
  mark: Mark | undefined;
  /** The summary as the store has it. */
  summary: string | undefined;
  /** Whether this process has made every entry that it knows of. */
  alone: boolean;
}

class Pending implements Draft {
  readonly state: RunState;
  readonly policy: Policy;
  readonly now: number;
  readonly events: GuardEvent[] = [];
  readonly counts = new Map<string, number>();

  constructor(state: RunState, policy: Policy, now: number) {
    this.state = state;
    this.policy = policy;
    this.now = now;
  }

  emit(event: GuardEvent): void {
    this.events.push(event);
    countEvent(this.counts, event, this.state);
    applyEvent(this.state, this.state.id, event, this.now);
  }

  newId(): string {
    return newApprovalId();
  }
}

function replay(state: RunState | undefined, entries: readonly Entry[]): RunState | undefined {
  for (const { runId, body } of entries) {
    const { at, events } = JSON.parse(body) as JournalEntry;
    for (const event of events) state = applyEvent(state, runId, event, at);
  }
  return state;
}

/** After a power cut these must not be forgotten: something irreversible may follow from each. */
function needsSync(event: GuardEvent): boolean {
  if (event.type === "call_decided") return event.decision === "allow" && event.effect === "irreversible";
  return event.type === "undo_began" || event.type === "approval_settled" || event.type === "run_stopped";
}

function approvalOpenedBy(event: GuardEvent): string | [] {
  return (
    (event.type === "call_decided"
      ? event.request?.approvalId
      : event.type === "plan_proposed" && event.approvalId) || []
  );
}

export async function fromStore<T>(request: Promise<T>): Promise<T> {
  try {
    return await request;
  } catch (error) {
    throw new GuardError("unavailable", `The store failed, so nothing was decided: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

export class Journal {
  readonly observers = new Set<Observer>();
  readonly #store: Store;
  readonly #policy: Policy;
  readonly #clock: () => number;
  readonly #loaded = new Map<string, Loaded>();
  /** One step at a time for each run, so that none sees what another has not yet committed. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(store: Store, policy: Policy, clock: () => number) {
    this.#store = store;
    this.#policy = policy;
    this.#clock = clock;
  }

  start(runId: string, started: RunStarted, then?: (draft: Draft) => void): Promise<void> {
    return this.#inTurn(runId, async () => {
      const now = this.#clock();
      const loaded = {
        state: applyEvent(undefined, runId, started, now),
        mark: undefined,
        summary: undefined,
        alone: true,
      };
      const draft = new Pending(loaded.state, this.#policy, now);
      draft.events.push(started);
      then?.(draft);
      if (!(await this.#commit(loaded, draft)))
        throw new GuardError(
          "conflict",
          `A run with the id "${runId}" exists. Resume it, or choose another id.`,
        );
    });
  }

  /** The step may be run again, on a newer state, if another process appended first. */
  run<T>(runId: string, step: (draft: Draft) => T): Promise<T> {
    return this.#inTurn(runId, () => this.#runOn(undefined, runId, step));
  }

  /**
   * Like `run`, for a step that nearly always emits and has no other effect. While no other process is
   * likely to have written, the store is not read first: the append itself proves the state current.
   */
  write<T>(runId: string, step: (draft: Draft) => T): Promise<T> {
    return this.#inTurn(runId, () => {
      const known = this.#loaded.get(runId);
      return this.#runOn(
        known?.alone && known.state.openApprovals.size === 0 ? known : undefined,
        runId,
        step,
      );
    });
  }

  /** Resolves when every step that has been asked for is over. */
  async idle(): Promise<void> {
    while (this.#turns.size > 0) await Promise.all(this.#turns.values());
  }

  #inTurn<T>(runId: string, work: () => Promise<T>): Promise<T> {
    const result = this.#turns.get(runId)?.then(work) ?? work();
    const release = (): void => {
      if (this.#turns.get(runId) === turn) this.#turns.delete(runId);
    };
    const turn = result.then(release, release);
    this.#turns.set(runId, turn);
    return result;
  }

  /** A step that emits nothing on an `assumed` state, whether it answers or throws, is run again. */
  async #runOn<T>(assumed: Loaded | undefined, runId: string, step: (draft: Draft) => T): Promise<T> {
    for (; ; assumed = undefined) {
      const loaded = assumed ?? (await this.#catchUp(runId));
      const draft = new Pending(loaded.state, this.#policy, this.#clock());
      try {
        // An expiry is committed by itself, so that it holds even if the step then throws.
        expireApprovals(draft);
        const expired = draft.events.length > 0;
        const answer = expired ? undefined : step(draft);
        const stands = draft.events.length === 0 ? !assumed : await this.#commit(loaded, draft);
        if (stands && !expired) return answer as T;
      } catch (error) {
        if (draft.events.length > 0) this.#loaded.delete(runId);
        if (!assumed || draft.events.length > 0) throw error;
      }
    }
  }

  async #catchUp(runId: string): Promise<Loaded> {
    const known = this.#loaded.get(runId);
    const head = await fromStore(this.#store.head(runId));
    if (known && head?.cursor === known.mark!.cursor) return known;

    this.#loaded.delete(runId);
    const [first, ...rest] = await fromStore(this.#store.read(runId, known?.mark!.position ?? 0));
    // A run that was pruned, and perhaps started again under its id, shares nothing with what is known.
    if (known && first?.cursor !== known.mark!.cursor) return this.#catchUp(runId);
    if (!first) throw new GuardError("not_found", `There is no run "${runId}".`);
    const state = replay(known?.state, known ? rest : [first, ...rest])!;
    const { position, cursor } = rest.at(-1) ?? first;
    return this.#keep({ state, mark: { position, cursor }, summary: undefined, alone: false });
  }

  async #commit(loaded: Loaded, { state, events, counts, now }: Pending): Promise<boolean> {
    const entry: JournalEntry = { at: now, events };
    const current = runSummary(state);
    const { id, status, agent, startedAt, endedAt, waiting } = current;
    const summary = JSON.stringify(current);
    const append: Append = {
      runId: id,
      position: loaded.mark ? loaded.mark.position + 1 : 0,
      after: loaded.mark?.cursor,
      body: JSON.stringify(entry),
      row:
        summary === loaded.summary
          ? undefined
          : { id, status, agent, startedAt, endedAt, waiting: waiting > 0, summary },
      approvalIds: events.flatMap(approvalOpenedBy),
      counts,
      sync: events.some(needsSync),
    };
    const mark = await fromStore(this.#store.append(append));
    if (!mark) {
      // The state in memory now holds events that the journal does not.
      this.#loaded.delete(id);
      return false;
    }
    this.#keep({ state, mark, summary, alone: loaded.alone });
    for (const observe of this.observers) {
      try {
        observe(state, entry);
      } catch (error) {
        process.emitWarning(`Spanwarden could not report a decision: ${messageOf(error)}`);
      }
    }
    return true;
  }

  #keep(loaded: Loaded): Loaded {
    const { id, finalFindings } = loaded.state;
    this.#loaded.delete(id);
    if (!finalFindings) this.#loaded.set(id, loaded);
    if (this.#loaded.size > MOST_KEPT) this.#loaded.delete(this.#loaded.keys().next().value!);
    return loaded;
  }
}
