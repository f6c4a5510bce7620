import { z } from "zod";
import { amountSchema, nameSchema, quotable } from "../input/schemas.ts";

const score = quotable(z.number().gt(0).max(101));

export const guardSchema = z.strictObject({
  data: nameSchema.optional().describe("The folder of the store. The default is .spanwarden."),
  store: nameSchema
    .optional()
    .describe(
      "A postgres:// address, in place of the embedded store. One with a password belongs in SPANWARDEN_STORE.",
    ),
  max_budget: amountSchema
    .optional()
    .describe("The most that any run may spend without an approval, whatever its plan says."),
  thresholds: z
    .strictObject({ pause: score.optional(), rollback: score.optional(), stop: score.optional() })
    .optional()
    .describe("The lowest score of each decision. The defaults are 40, 70 and 90; 101 is never."),
  shadow: z.boolean().optional().describe("Record decisions, and block nothing."),
  approval_timeout: quotable(
    z
      .number()
      .gt(0)
      .max(365 * 86_400),
  )
    .optional()
    .describe("Seconds until an unanswered approval counts as rejected. The default is 3600."),
  share_content: z
    .boolean()
    .optional()
    .describe("Let arguments and results reach telemetry, the model and the webhook."),
  webhook_format: z
    .enum(["json", "slack"])
    .optional()
    .describe("How approvals are announced to SPANWARDEN_WEBHOOK_URL."),
  public_url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Where people reach the dashboard, for links and behind a proxy."),
});

export type GuardSettings = z.infer<typeof guardSchema>;

export const guardSettings = {
  guard: guardSchema.optional().describe("The guard: serve, proxy and createWarden."),
};
