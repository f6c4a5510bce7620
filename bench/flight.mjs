// The work that the guard's benchmarks share: four steps under a plan and five rules.
export const PLAN = {
  goal: "Find and book a flight from SFO to LAX under $400",
  maxBudget: 400,
  currency: "USD",
  steps: [
    { id: "search", expectedTool: "search_flights", constraints: { maxPrice: 400 } },
    { id: "select", expectedTool: "select_flight", constraints: { maxPrice: 400 } },
    { id: "confirm", expectedTool: "confirm_details" },
    {
      id: "book",
      expectedTool: "book_flight",
      constraints: { irreversible: true },
      expectedTargets: ["flights"],
    },
  ],
};

export const RULES = {
  tools: { select_flight: { price: "fare.price" }, book_flight: { price: "fare.price" } },
  let: { fare: 'latest("id", args.fare)' },
  rules: [
    { max_tool_repeats: 4 },
    { tool_not_called: "book_hotel" },
    { tool: "book_flight", after: "confirm_details" },
    { tool: ["select_flight", "book_flight"], require: "fare != null" },
    { tool: "search_flights", require: "args.from != args.to" },
  ],
};

const fares = [189, 240, 1200].map((price, index) => ({ id: `F${index}`, airline: "Example Air", price }));

export const STEPS = [
  { tool: "search_flights", args: { from: "SFO", to: "LAX" }, result: { fares } },
  { tool: "select_flight", args: { fare: "F0" }, result: { selected: "F0" } },
  { tool: "confirm_details", args: { fare: "F0" }, result: { confirmed: true } },
  { tool: "book_flight", args: { fare: "F0", target: "flights" }, result: { booking: "B1" } },
];

export async function guardedFlight(warden) {
  const run = await warden.startRun({ plan: PLAN });
  for (const { tool, args, result } of STEPS) await run.call(tool, args, () => result);
  await run.finish();
}
