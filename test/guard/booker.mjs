// An agent that books under fixed call ids, writes each booking to a ledger, and can be killed at a given point.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createWarden } from "../../dist/src/index.js";

const {
  warden: options,
  ledger,
  killAt,
  gate,
  calls = 1,
  args = {},
  padding = 0,
} = JSON.parse(process.argv[2]);
const reach = (point) => point === killAt && process.kill(process.pid, "SIGKILL");

const warden = await createWarden(options);
const run = await warden.resumeRun("trip");
// Racers start together.
if (gate) appendFileSync(gate, ".");
while (gate && readFileSync(gate).length < 2) await sleep(1);

for (let seat = 0; seat < calls; seat++) {
  const book = () => {
    reach("before the effect");
    appendFileSync(ledger, `${seat}\n`);
    reach("after the effect");
    return "booked";
  };
  reach("before asking");
  const outcome = await run
    .call("book", { seat, price: 10, note: "x".repeat(padding), ...args }, book, {
      callId: `book-${seat}`,
      onDecision: ({ decision }) => reach(`on ${decision}`),
    })
    .catch((error) => error.decision ?? error.code);
  reach("after the result");
  console.log(outcome);
}
await warden.close();
