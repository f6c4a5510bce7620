import { textAt } from "./json-text.ts";
import type { Turn } from "./follow-ups.ts";
import { keyOf, type Message } from "./message.ts";

const INTERVAL_MS = 2000;
/** Progress must rise, so ours stays below any that the server will go on to report. */
const STEP = 1e-9;
const PROGRESS = "notifications/progress";

/** Keeps a paused request alive, in clients that restart their timeout on progress. */
export class PauseProgress {
  readonly #turn: Turn;
  #sent = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  start(message: string): void {
    const { request, replies } = this.#turn;
    if (keyOf(request.meta.progressToken) === undefined) return;
    const token = textAt(request.text, "params", "_meta", "progressToken");
    const send = (): void => {
      const params = `"progressToken":${token},"progress":${++this.#sent * STEP},"message":${JSON.stringify(message)}`;
      replies.note(`{"jsonrpc":"2.0","method":"${PROGRESS}","params":{${params}}}`);
    };
    this.stop();
    this.#timer = setInterval(send, INTERVAL_MS);
    send();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** True of a server's progress of 0 after a pause. */
  wouldGoBack({ method, params }: Message): boolean {
    return this.#sent > 0 && method === PROGRESS && Number(params.progress) <= this.#sent * STEP;
  }
}
