import { z } from "zod";
import { nameSchema, quotable } from "../input/schemas.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const PERIOD_ADVICE = "This must be a length of time, such as 30m, 12h or 7d.";

export const periodSchema = z.string(PERIOD_ADVICE).regex(/^[1-9]\d{0,3}[smhdw]$/, PERIOD_ADVICE);

export function periodMs(period: string): number {
  return parseInt(period) * UNIT_MS[period.at(-1)!]!;
}

const signozSchema = z.strictObject({
  url: nameSchema.optional().describe("The address of SigNoz's API. SIGNOZ_URL wins over it."),
  public_url: nameSchema.optional().describe("Where people reach SigNoz, for links. The default is url."),
  mcp_url: nameSchema.optional().describe("SigNoz's MCP server. SIGNOZ_MCP_URL wins over it."),
  ingest_delay: quotable(z.number().min(0).max(600))
    .optional()
    .describe("Seconds for which SigNoz's collector may hold a span. The default is 10."),
  lookback: periodSchema
    .optional()
    .describe("How far back the guard looks for earlier violations. The default is 24h."),
});

export const signozSettings = {
  source: z
    .enum(["receiver", "signoz"])
    .optional()
    .describe("Where test gets the agent's spans. The default is the embedded receiver."),
  signoz: signozSchema.optional().describe("SigNoz. Its credentials come from the environment."),
};
