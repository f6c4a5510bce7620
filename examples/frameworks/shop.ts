// A made-up shop. No money moves.
import { z } from "zod";

export const INSTRUCTIONS = "You are a shop's support agent. Look an order up before you refund it.";
export const order = z.object({ order_id: z.string() });

const TOTALS: Record<string, number> = { 123: 49.9, 456: 79.5, 789: 12.5 };

export async function lookUp({ order_id }: z.infer<typeof order>) {
  return { order_id, total: TOTALS[order_id], status: "delivered" };
}

export async function refund({ order_id }: z.infer<typeof order>) {
  console.error(`Refunding order ${order_id}`);
  return { order_id, refunded: TOTALS[order_id] };
}
