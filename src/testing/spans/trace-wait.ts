import { formatDuration } from "../reporters/text.ts";

/** The SDKs export every 5 s by default; the rest is for the export itself. */
export const EXPORT_INTERVAL_MS = 6000;

export interface Readiness {
  complete: boolean;
  /** Why a complete trace may still grow, in words that follow "because". */
  mayGrow?: string | undefined;
}

export interface WaitOptions {
  /** How long an incomplete trace is waited for. */
  patienceMs: number;
  /** How long a complete one is. Left out, only one that may grow is waited for. */
  settleMs: number | undefined;
  /** How long a backend may hold a span that has been exported. */
  lagMs: number;
  /** The agent has ended, so all that it exported will be there once that lag has passed. */
  exited: boolean;
  inspect: () => Readiness;
  onChange: () => void;
}

/** Decides, after the reply and again whenever spans arrive, whether a trace is worth waiting for. */
export class TraceWait {
  /** Left out once there is nothing to wait for. */
  activity: string | undefined = "waiting for its trace";
  /** Explains a wait that brought nothing. */
  note: string | undefined;
  readonly #options: WaitOptions;
  readonly #deadline: number;
  readonly #began = performance.now();
  #completeSince: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #queued = false;
  #stopped = false;

  constructor(options: WaitOptions) {
    this.#options = options;
    this.#deadline = performance.now() + options.patienceMs + (options.settleMs ?? 0);
    this.review();
  }

  /** Looks at the trace again, once for a whole burst of spans. */
  review(): void {
    if (this.#queued) return;
    this.#queued = true;
    setImmediate(() => {
      this.#queued = false;
      if (!this.#stopped) this.#decide();
    });
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #decide(): void {
    const { inspect, settleMs, lagMs, exited, onChange } = this.#options;
    const { complete, mayGrow } = inspect();
    const now = performance.now();
    const linger = settleMs ?? (mayGrow ? EXPORT_INTERVAL_MS + lagMs : 0);
    const flushed = exited && settleMs === undefined ? this.#began + lagMs : 0;
    const until = complete ? Math.max((this.#completeSince ??= now) + linger, flushed) : this.#deadline;
    const why = settleMs === undefined && mayGrow ? mayGrow : undefined;
    clearTimeout(this.#timer);
    if (now < until) {
      this.#timer = setTimeout(() => this.review(), until - now);
      this.activity = complete ? `waiting for late spans${why ? `: ${why}` : ""}` : "waiting for its trace";
    } else {
      this.activity = undefined;
    }
    this.note =
      why && `Waited ${formatDuration(linger)} for late spans, because ${why}. --settle sets this wait.`;
    onChange();
  }
}
