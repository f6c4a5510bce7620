import type { Guard } from "../guard/guard.ts";
import { previewQuery, pruneRequest } from "../guard/operator.ts";
import * as requests from "../guard/requests.ts";
import { parseRequest } from "../guard/requests.ts";
import { isRecord } from "../run/values.ts";
import { ANSWERS } from "./answer-schemas.ts";
import type { Route } from "./route.ts";

const MAX_WAIT_SECONDS = 300;
const JOURNAL_PAGE = 200;

function agentRoutes(guard: Guard): Omit<Route, "method" | "access">[] {
  return [
    {
      path: "/v1/runs",
      summary: "Start a run",
      status: 201,
      body: requests.startRequest,
      answer: ANSWERS.started,
      handle: ({ body = {}, headers }) =>
        guard.startRun(isRecord(body) ? { traceparent: headers.traceparent, ...body } : body),
    },
    {
      path: "/v1/runs/:id/events",
      summary: "Record a user message or a model call",
      body: requests.eventRequest,
      answer: ANSWERS.done,
      handle: ({ params, body }) => guard.recordEvent(params.id, body),
    },
    {
      path: "/v1/runs/:id/calls",
      summary: "Ask before a call. Ask again while it is paused",
      body: requests.callRequest,
      query: requests.waitQuery,
      answer: ANSWERS.call,
      handle: ({ params, query, body, gone }) => {
        const { wait = 0 } = parseRequest(requests.waitQuery, query);
        return guard.decide(
          params.id,
          body,
          wait > 0 ? { waitMs: Math.min(wait, MAX_WAIT_SECONDS) * 1000, signal: gone() } : {},
        );
      },
    },
    {
      path: "/v1/runs/:id/calls/:callId/result",
      summary: "Report how a call or an undo ended",
      body: requests.resultRequest,
      answer: ANSWERS.result,
      handle: ({ params, body }) => guard.recordResult(params.id, params.callId, body),
    },
    {
      path: "/v1/runs/:id/calls/:callId/cancel",
      summary: "Withdraw a call that will not be run, and void its approval",
      body: requests.cancelRequest,
      answer: ANSWERS.done,
      handle: ({ params, body }) => guard.cancel(params.id, params.callId, body),
    },
    {
      path: "/v1/runs/:id/plan",
      summary: "Propose a new plan, or wait for the model's",
      body: requests.replanRequest,
      answer: ANSWERS.plan,
      handle: ({ params, body }) => guard.replan(params.id, body),
    },
    {
      path: "/v1/runs/:id/finish",
      summary: "End a run",
      answer: ANSWERS.finish,
      handle: ({ params }) => guard.finish(params.id),
    },
  ];
}

function operatorRoutes({ operator }: Guard): Omit<Route, "access">[] {
  return [
    {
      method: "GET",
      path: "/v1/runs",
      summary: "List runs, newest first",
      query: requests.runsQuery,
      answer: ANSWERS.runs,
      handle: ({ query }) => operator.listRuns(query),
    },
    {
      method: "GET",
      path: "/v1/runs/:id/journal",
      summary: "Read a page of a run's journal",
      query: requests.journalQuery,
      answer: ANSWERS.journal,
      handle: async ({ params, query }) => {
        const { from, limit = JOURNAL_PAGE } = parseRequest(requests.journalQuery, query);
        return { entries: await operator.readJournal(params.id, from, limit) };
      },
    },
    {
      method: "GET",
      path: "/v1/approvals",
      summary: "List what waits for a person",
      answer: ANSWERS.inbox,
      handle: () => operator.inbox(),
    },
    {
      method: "GET",
      path: "/v1/figures",
      summary: "Recovery figures",
      answer: ANSWERS.figures,
      handle: () => operator.figures(),
    },
    {
      method: "POST",
      path: "/v1/approvals/:id",
      summary: "Approve or reject a call or a plan",
      body: requests.approvalRequest,
      answer: ANSWERS.summary,
      handle: ({ params, body }) => operator.answer(params.id, body),
    },
    {
      method: "POST",
      path: "/v1/runs/:id/calls/:callId/settle",
      summary: "Say how a call of unknown outcome, or an undo, ended",
      body: requests.settleRequest,
      answer: ANSWERS.result,
      handle: ({ params, body }) => operator.settle(params.id, params.callId, body),
    },
    {
      method: "GET",
      path: "/v1/runs/:id/rollback",
      summary: "Show what a rollback would take back",
      query: previewQuery,
      answer: ANSWERS.effects,
      handle: ({ params, query }) => operator.previewRollback(params.id, query),
    },
    {
      method: "POST",
      path: "/v1/runs/:id/rollback",
      summary: "Roll a run back to a checkpoint",
      body: requests.rollbackRequest,
      answer: ANSWERS.restored,
      handle: ({ params, body }) => operator.rollBack(params.id, body),
    },
    {
      method: "POST",
      path: "/v1/runs/:id/stop",
      summary: "Stop a run",
      body: requests.stopRequest,
      answer: ANSWERS.summary,
      handle: ({ params, body }) => operator.stop(params.id, body),
    },
    {
      method: "POST",
      path: "/v1/prune",
      summary: "Delete old runs that have ended and have nothing to settle",
      body: pruneRequest,
      answer: ANSWERS.pruned,
      async handle({ body }) {
        const { olderThanSeconds } = parseRequest(pruneRequest, body);
        return { pruned: await operator.prune(Date.now() - olderThanSeconds * 1000) };
      },
    },
  ];
}

export function guardRoutes(guard: Guard): Route[] {
  return [
    {
      method: "GET",
      path: "/healthz",
      access: "none",
      summary: "200 when the store answers",
      answer: ANSWERS.done,
      handle: () => guard.operator.latestCursor().then(() => {}),
    },
    {
      method: "GET",
      path: "/v1/runs/:id",
      access: "either",
      summary: "Show a run",
      answer: ANSWERS.run,
      handle: ({ params }) => guard.getRun(params.id),
    },
    ...agentRoutes(guard).map((route): Route => ({ ...route, method: "POST", access: "agent" })),
    ...operatorRoutes(guard).map((route): Route => ({ ...route, access: "operator" })),
  ];
}
