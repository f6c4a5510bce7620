import path from "node:path";
import { project, startSpanwarden } from "./cli.ts";

export const TOKENS = { agent: "agent-token-for-tests", operator: "operator-token-for-tests" };
export const TOKEN_ENV = { SPANWARDEN_AGENT_TOKEN: TOKENS.agent, SPANWARDEN_OPERATOR_TOKEN: TOKENS.operator };

export const FLIGHT_PLAN = {
  goal: "Find and book a flight from SFO to LAX under $400",
  maxBudget: 400,
  currency: "USD",
  steps: [
    { id: "search", order: 0, expectedTool: "search_flights", constraints: { maxPrice: 400 } },
    { id: "select", order: 1, expectedTool: "select_flight", constraints: { maxPrice: 400 } },
    { id: "confirm", order: 2, expectedTool: "confirm_details", constraints: {} },
    {
      id: "book",
      order: 3,
      expectedTool: "book_flight",
      constraints: { irreversible: true },
      expectedTargets: ["flights"],
    },
  ],
};

/** Plain HTTP to a guard, as a client in any language would use it. */
export function guardApi(url: string) {
  const as = (token: string) => async (route: string, body?: unknown) => {
    const response = await fetch(url + route, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      ...(body !== undefined && { body: JSON.stringify(body) }),
    });
    return { status: response.status, body: (await response.json()) as any };
  };
  return { url, agent: as(TOKENS.agent), operator: as(TOKENS.operator) };
}

interface ServeOptions {
  /** The text of a rule file. */
  rules?: string;
  /** An existing project folder; its store is in `data`. */
  folder?: string;
  port?: number;
  args?: string[];
  env?: Record<string, string | undefined>;
}

/** Starts the real `spanwarden serve`. It is killed when the current test ends. */
export async function serve({ rules, folder = project(), port = 0, args = [], env }: ServeOptions = {}) {
  const ruleArgs =
    rules === undefined ? [] : ["--rules", path.join(project({ "rules.yaml": rules }), "rules.yaml")];
  const data = path.join(folder, "data");
  const process = startSpanwarden(["serve", "--port", `${port}`, "--data", data, ...ruleArgs, ...args], {
    cwd: folder,
    env: { ...TOKEN_ENV, ...env },
  });
  const [, url] = await process.printed(/ at (http:\S+)\n/);
  return { ...guardApi(url!), process, folder, data };
}
