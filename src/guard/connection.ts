import type { CallAnswer, FinishAnswer, PlanAnswer, ResultAnswer } from "./answers.ts";
import type {
  CallRequest,
  CancelRequest,
  EventRequest,
  ReplanRequest,
  ResultRequest,
  StartRequest,
} from "./requests.ts";
import type { RunView } from "./views.ts";

export interface Waiting {
  /** How long to hold back a `pause`, in case it ends. */
  waitMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

/**
 * What an agent may ask of a guard, in this process or over HTTP. Requests are plain JSON values that
 * the guard may keep. Every method rejects with a `GuardError`.
 */
export interface Connection {
  startRun(request: StartRequest): Promise<{ id: string; approvalId?: string }>;
  getRun(runId: string): Promise<RunView>;
  recordEvent(runId: string, request: EventRequest): Promise<void>;
  decide(runId: string, request: CallRequest, waiting?: Waiting): Promise<CallAnswer>;
  recordResult(runId: string, callId: string, request: ResultRequest): Promise<ResultAnswer>;
  cancel(runId: string, callId: string, request: CancelRequest): Promise<void>;
  replan(runId: string, request: ReplanRequest): Promise<PlanAnswer>;
  finish(runId: string): Promise<FinishAnswer>;
  close(): Promise<void>;
}
