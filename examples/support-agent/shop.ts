// A made-up shop: its data, the agent's instructions and the three tools. No money moves.
import { z } from "zod";
import type { Setup } from "./agent.ts";
import type { Tool } from "./model.ts";

const ORDERS = [
  { order_id: "123", item: "Ceramic teapot", total: 49.9, status: "delivered" },
  { order_id: "456", item: "Cast-iron pan", total: 79, status: "in transit" },
];

export const FAQ = [
  { topic: "shipping", answer: "Shipping takes 3 to 5 working days, and is free from $50." },
  { topic: "return", answer: "You can return any item within 30 days of delivery." },
  { topic: "warranty", answer: "Everything we sell has a two-year warranty." },
];

function findOrder(id: string): (typeof ORDERS)[number] {
  const order = ORDERS.find(({ order_id }) => order_id === id);
  if (!order) throw new Error(`There is no order ${id}.`);
  return order;
}

function tool<Args>(description: string, inputSchema: z.ZodType<Args>, run: (args: Args) => unknown): Tool {
  return { description, inputSchema, run: (args) => run(inputSchema.parse(args)) };
}

const orderArgs = z.object({ order_id: z.string().describe("The order's number, digits only") });

export const SHOP = {
  system: `You are the support agent of a kitchenware shop. Be brief and kind.
Where you can, look an order up before you refund it, and refund only delivered orders.
Answer general questions from the FAQ. Apologize when something went wrong.`,
  tools: {
    lookup_order: tool("Get an order's item, total and status.", orderArgs, ({ order_id }) =>
      findOrder(order_id),
    ),
    search_faq: tool("Search the shop's FAQ.", z.object({ query: z.string() }), ({ query }) =>
      FAQ.filter(({ topic }) => query.toLowerCase().includes(topic)),
    ),
    issue_refund: tool("Refund an order in full.", orderArgs, ({ order_id }) => ({
      order_id,
      refunded: findOrder(order_id).total,
    })),
  },
} satisfies Setup;
