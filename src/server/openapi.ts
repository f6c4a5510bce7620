import { z } from "zod";
import { VERSION } from "../settings/version.ts";
import { ANSWERS } from "./answer-schemas.ts";
import type { Route } from "./route.ts";

const SECURITY = {
  none: [],
  agent: [{ agent: [] }],
  operator: [{ operator: [] }],
  either: [{ agent: [] }, { operator: [] }],
};

function jsonSchemaOf(schema: z.ZodType): object {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema);
  return rest;
}

function content(schema: z.ZodType): object {
  return { content: { "application/json": { schema: jsonSchemaOf(schema) } } };
}

function operation({ path, access, summary, status = 200, body, query, answer }: Route): object {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    schema: jsonSchemaOf(schema as z.ZodType),
  }));
  return {
    summary,
    security: SECURITY[access],
    parameters: [...inPath, ...inQuery],
    ...(body && { requestBody: { required: !body.safeParse({}).success, ...content(body) } }),
    responses: {
      [status]: { description: "Done.", ...content(answer) },
      default: { description: "An error.", ...content(ANSWERS.error) },
    },
  };
}

export function openApiDocument(routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    (paths[route.path.replace(/:(\w+)/g, "{$1}")] ??= {})[route.method.toLowerCase()] = operation(route);
  const bearer = { type: "http", scheme: "bearer" };
  return {
    openapi: "3.1.0",
    info: {
      title: "Spanwarden guard",
      version: VERSION,
      description: "The operator's token also opens the WebSocket /v1/live.",
    },
    components: { securitySchemes: { agent: bearer, operator: bearer } },
    paths,
  };
}
