import { z } from "zod";

const DECIMAL = /^\s*-?\d+(?:\.\d+)?\s*$/;

/** Also takes the number in quotes, as templates and people write it. `"8,000"` stays an error. */
export function quotable<Schema extends z.ZodType<number, number>>(schema: Schema): z.ZodType<number> {
  return z.preprocess(
    (value) => (typeof value === "string" && DECIMAL.test(value) ? Number(value) : value),
    schema,
  );
}

export const countSchema = quotable(z.number().int().min(0));
export const amountSchema = quotable(z.number().min(0));
export const nameSchema = z.string().min(1);
