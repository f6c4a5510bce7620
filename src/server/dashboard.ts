// The dashboard's files, and what the page needs to know about this server.
import { fileURLToPath } from "node:url";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";
import type { Guard } from "../guard/guard.ts";
import type { Thresholds } from "../settings/thresholds.ts";
import { VERSION } from "../settings/version.ts";
import { type Connection, traceLink } from "../signoz/connection.ts";
import { ANSWERS } from "./answer-schemas.ts";
import type { Route } from "./route.ts";

const PAGE_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export interface Scene {
  id: string;
  label: string;
  /** Resolves with the run's id once the run has begun. */
  start: () => Promise<string>;
}

export interface Setup {
  version: string;
  /** This server's clock, which a phone's may differ from. */
  now: number;
  thresholds: Thresholds;
  shadow: boolean;
  maxBudget: number | null;
  /** A trace's page in SigNoz is this and the trace's id. */
  traceLink: string | null;
  scenes: Omit<Scene, "start">[];
}

export function dashboardRoutes(
  { policy }: Guard,
  scenes: readonly Scene[],
  signoz: Connection | undefined,
): Route[] {
  const setup = async (): Promise<Setup> => ({
    version: VERSION,
    now: Date.now(),
    thresholds: policy.thresholds,
    shadow: policy.shadow,
    maxBudget: policy.maxBudget ?? null,
    traceLink: signoz ? traceLink(signoz, "") : null,
    scenes: scenes.map(({ id, label }) => ({ id, label })),
  });
  return [
    {
      method: "GET",
      path: "/v1/setup",
      access: "operator",
      summary: "Show this server's thresholds and mode",
      answer: ANSWERS.setup,
      handle: setup,
    },
    ...scenes.map(({ id, label, start }): Route => ({
      method: "POST",
      path: `/v1/demo/${id}`,
      access: "operator",
      summary: label,
      status: 201,
      answer: ANSWERS.started,
      handle: async () => ({ id: await start() }),
    })),
  ];
}

/** The files hold no data, so they need no token. */
export async function servePage(app: FastifyInstance): Promise<void> {
  await app.register(fastifyStatic, {
    root: fileURLToPath(new URL("../../dashboard", import.meta.url)),
    wildcard: false,
    setHeaders(response) {
      for (const [name, value] of Object.entries(PAGE_HEADERS)) response.setHeader(name, value);
    },
  });
}
