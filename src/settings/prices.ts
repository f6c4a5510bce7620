import { z } from "zod";
import { amountSchema, nameSchema } from "../input/schemas.ts";
import { type ModelCall, modelCallsOf, type Run } from "../run/run.ts";

export const pricesSchema = z
  .record(nameSchema, z.strictObject({ input: amountSchema, output: amountSchema }))
  .describe("By model: what a million input tokens, and a million output tokens, cost.");

export type Prices = z.infer<typeof pricesSchema>;

/** Providers answer with a dated snapshot of the model that was asked for. */
const DATE_SUFFIX = /[-@](?:\d{4}-\d\d-\d\d|\d{8})$/;

/** The call's own cost, else its tokens at the model's price. `undefined` when neither is known. */
export function costOf(call: ModelCall, prices: Prices = {}): number | undefined {
  const { cost, model = "", inputTokens, outputTokens } = call;
  if (cost !== undefined || inputTokens === undefined || outputTokens === undefined) return cost;
  // Never by prefix: gpt-4o's price is not gpt-4o-mini's.
  const name = [model, model.replace(DATE_SUFFIX, "")].find((each) => Object.hasOwn(prices, each));
  if (name === undefined) return undefined;
  const { input, output } = prices[name]!;
  return (inputTokens * input + outputTokens * output) / 1e6;
}

/** Fills in the cost of each of the run's model calls. */
export function priceRun(run: Run, prices: Prices | undefined): Run {
  if (prices) for (const call of modelCallsOf(run)) call.cost = costOf(call, prices);
  return run;
}
