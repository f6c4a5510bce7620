// Tool calls that outlast their first response. To the guard, each is one call from start to end.
import { randomUUID } from "node:crypto";
import { canonicalJson } from "../../run/values.ts";
import { type Fields, fieldsOf, Message, META, type Replies, resultFor } from "./message.ts";

const MAX_REFUSED_TASKS = 1000;

/** One request of the agent's. */
export interface Turn {
  request: Message;
  replies: Replies;
  /** Aborted when the agent cancels it. */
  signal: AbortSignal;
}

export interface TaskEnd {
  /** In the form of a response to the tool call. Left out if the task has ended without one. */
  outcome: Message | undefined;
  /** Lets the agent hear of it, which must wait until the guard has. */
  deliver(): void;
}

function retryKey({ params }: Message, requestState: unknown): string {
  return canonicalJson([params.name, params.arguments ?? {}, requestState ?? null]);
}

/** A task is nested in the revision 2025-11-25, and flat in the later extension. */
export function taskIdIn({ result }: Message): string | undefined {
  const { taskId } = result.resultType === "task" ? result : fieldsOf(result.task);
  return typeof taskId === "string" && !("content" in result && result.resultType !== "task")
    ? taskId
    : undefined;
}

export class FollowUps {
  readonly #retries = new Map<string, ((turn: Turn) => void)[]>();
  readonly #tasks = new Map<unknown, (end: TaskEnd) => void>();
  readonly #refusedTasks = new Map<unknown, { task: Fields; result: Fields }>();
  readonly #waiting = new Set<(error: Error) => void>();
  #ended: Error | undefined;

  /** The server has asked for input. Resolves when the agent repeats the same call with it. */
  retryOf(request: Message, { result }: Message): Promise<Turn> {
    const key = retryKey(request, result.requestState);
    return this.#wait((resolve) => this.#retries.set(key, [...(this.#retries.get(key) ?? []), resolve]));
  }

  endOfTask(taskId: string): Promise<TaskEnd> {
    return this.#wait((resolve) => this.#tasks.set(taskId, resolve));
  }

  /** Takes a tool call that goes on with one that was allowed. Each request for input is good for one. */
  takesRetry(turn: Turn): boolean {
    const { requestState, inputResponses } = turn.request.params;
    if (requestState === undefined && inputResponses === undefined) return false;
    if (typeof (requestState ?? "") !== "string") return false;
    const key = retryKey(turn.request, requestState);
    const resume = this.#retries.get(key)?.shift();
    if (this.#retries.get(key)?.length === 0) this.#retries.delete(key);
    resume?.(turn);
    return resume !== undefined;
  }

  /** Takes a response that tells how a guarded task ended. */
  takesTaskEnd({ method, params }: Message, response: Message, deliver: () => void): boolean {
    const ended = method?.startsWith("tasks/") && this.#tasks.get(params.taskId);
    if (!ended) return false;
    const { status, result, error } = response.result;
    if (method === "tasks/result") ended({ outcome: response, deliver });
    else if (status === "completed" && result) ended({ outcome: new Message("", { result }), deliver });
    else if (status === "failed" && error) ended({ outcome: new Message("", { error }), deliver });
    else if (status === "failed" || status === "cancelled") ended({ outcome: undefined, deliver });
    else return false;
    return this.#tasks.delete(params.taskId);
  }

  /** A client that asked for a task takes nothing else. It fetches the result of a completed one. */
  refusedTask(result: Fields): Fields {
    const now = new Date().toISOString();
    const task = { taskId: randomUUID(), status: "completed", createdAt: now, lastUpdatedAt: now, ttl: null };
    this.#refusedTasks.set(task.taskId, { task, result });
    if (this.#refusedTasks.size > MAX_REFUSED_TASKS)
      this.#refusedTasks.delete(this.#refusedTasks.keys().next().value);
    return task;
  }

  /** The response to a question about such a task, of which the server knows nothing. */
  aboutRefusedTask(request: Message): string | undefined {
    const refused = this.#refusedTasks.get(request.params.taskId);
    if (!refused) return undefined;
    if (request.method !== "tasks/result") return resultFor(request, refused.task);
    const meta = {
      ...fieldsOf(refused.result["_meta"]),
      [`${META}related-task`]: { taskId: refused.task.taskId },
    };
    return resultFor(request, { ...refused.result, _meta: meta });
  }

  end(): void {
    this.#ended = new Error("The connection ended before the call did.");
    this.#retries.clear();
    this.#tasks.clear();
    for (const reject of this.#waiting) reject(this.#ended);
  }

  #wait<T>(register: (resolve: (value: T) => void) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#ended) return reject(this.#ended);
      this.#waiting.add(reject);
      register((value) => {
        this.#waiting.delete(reject);
        resolve(value);
      });
    });
  }
}
