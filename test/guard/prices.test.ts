import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { serve } from "../support/guard.ts";

test.each([
  ["priced", 400_000, "allow"],
  ["priced", 600_000, "rollback"],
  ["unpriced", 1, "pause"],
])(
  "under max_cost, a call after the %s model read %i tokens gets %s",
  async (model, inputTokens, decision) => {
    const folder = project({ "spanwarden.yaml": "prices: { priced: { input: 2, output: 8 } }" });
    const { agent } = await serve({ folder, rules: "rules: [{ max_cost: 1 }]" });
    await agent("/v1/runs", { id: "r" });
    await agent("/v1/runs/r/events", { type: "model_call", model, inputTokens, outputTokens: 0 });
    expect((await agent("/v1/runs/r/calls", { callId: "c", tool: "a", args: {} })).body.decision).toBe(
      decision,
    );
  },
);
