// It adds a key, an account and some spans to the SigNoz that it is given. See docs/signoz.md.
import { describe } from "vitest";
import { signozContract } from "../signoz/contract.ts";

const { env } = process;

describe.skipIf(!env.CONTRACT_SIGNOZ_URL)("a real SigNoz", () =>
  signozContract({
    url: env.CONTRACT_SIGNOZ_URL!,
    otlpUrl: env.CONTRACT_SIGNOZ_OTLP_URL!,
    mcpUrl: env.CONTRACT_SIGNOZ_MCP_URL,
    email: env.CONTRACT_SIGNOZ_EMAIL ?? "admin@example.com",
    password: env.CONTRACT_SIGNOZ_PASSWORD!,
  }),
);
