// Three seeded bugs. Each is in the agent's setup, not in the model, and none shows in the reply.
import type { Setup } from "./agent.ts";
import { FAQ, SHOP } from "./shop.ts";

const { lookup_order, ...otherTools } = SHOP.tools;

/** Each makes the setup for one conversation. */
export const BUGS = {
  /** The order service puts the model off five times, and the model keeps asking. */
  "lookup-loop"(): Setup {
    let lookups = 0;
    const run = (args: unknown): unknown =>
      ++lookups < 6 ? { status: "loading", hint: "Call lookup_order again." } : lookup_order.run(args);
    return { ...SHOP, tools: { ...otherTools, lookup_order: { ...lookup_order, run } } };
  },

  /** The lookup fell off the list of tools, so the model takes the customer's word. */
  "skipped-lookup"(): Setup {
    return { ...SHOP, tools: otherTools };
  },

  /** The FAQ is pasted into the instructions once for each of 60 regional shops. */
  "padded-prompt"(): Setup {
    const copies = Array.from({ length: 60 }, (_, shop) => `FAQ of shop ${shop + 1}: ${JSON.stringify(FAQ)}`);
    return { ...SHOP, system: [SHOP.system, ...copies].join("\n") };
  },
};

export type Bug = keyof typeof BUGS;
