import { readdirSync } from "node:fs";
import path from "node:path";
import { FLIGHT_PLAN, type guardApi } from "../support/guard.ts";

export const FLIGHT_RULES = `
tools:
  search_flights: { effect: read }
  confirm_details: { effect: read }
  select_flight: { effect: reversible, undo: { tool: release_seat, args: '{"hold": result.id}' } }
`;

/** A run of the flight plan over plain HTTP, which has searched. */
export async function flightRun({ agent }: ReturnType<typeof guardApi>, id: string, goal = `Goal of ${id}`) {
  await agent("/v1/runs", { id, agent: "flights", plan: { ...FLIGHT_PLAN, goal } });
  const route = `/v1/runs/${encodeURIComponent(id)}`;
  const ask = async (callId: string, tool: string, args: unknown = {}) =>
    (await agent(`${route}/calls`, { callId, tool, args })).body;
  const run = async (callId: string, tool: string, args: unknown = {}, ok: boolean | null = true) => {
    await ask(callId, tool, args);
    await agent(`${route}/calls/${callId}/result`, { ok, result: { id: "H1" } });
  };
  await run("search", "search_flights");
  return {
    route,
    ask,
    run,
    /** Pauses the first time; asked again, it gives what became of the pause. */
    drift: () => ask("drift", "select_flight", { price: 1200 }),
    async upToBooking() {
      await run("select", "select_flight", { price: 189 });
      await run("confirm", "confirm_details");
    },
  };
}

/** Oldest first. */
export function suiteFolders(data: string) {
  const suites = path.join(data, "suites");
  return readdirSync(suites)
    .filter((name) => name !== ".gitignore")
    .sort()
    .map((name) => path.join(suites, name));
}
