import type { IncomingHttpHeaders } from "node:http";
import type { z } from "zod";
import type { Access } from "./access.ts";

export interface Asked {
  params: Record<"id" | "callId" | "index", string>;
  query: unknown;
  body: unknown;
  headers: IncomingHttpHeaders;
  /** Aborted when the client goes away. */
  gone: () => AbortSignal;
}

/** One entry serves both the router and the OpenAPI document. The guard does the validating. */
export interface Route {
  method: "GET" | "POST";
  path: string;
  access: Access;
  summary: string;
  status?: number;
  body?: z.ZodType;
  query?: z.ZodObject;
  answer: z.ZodType;
  /** Bytes are JSON that is ready to send. */
  handle: (asked: Asked) => Promise<object | void>;
}
