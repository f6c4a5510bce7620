// Plays the scene that is named as the argument, or on standard input, and prints what was bought.
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { createWarden } from "spanwarden";
import { RULES_PATH, runScene, SCENES } from "./agent.ts";

const { values, positionals } = parseArgs({ options: { data: { type: "string" } }, allowPositionals: true });
const name = positionals[0] ?? (process.stdin.isTTY ? "" : (await text(process.stdin)).trim());
const scene = SCENES.find((known) => known === name);
if (!scene) {
  console.error(`Name a scene: ${SCENES.join(", ")}.`);
  process.exit(2);
}

const warden = await createWarden({ rules: RULES_PATH, data: values.data });
try {
  const { run, airline } = await runScene(warden, scene, {
    traceparent: process.env.TRACEPARENT,
    onDecision({ decision, score }, { tool }) {
      console.error(`${tool}: ${decision} (${score})`);
      if (decision === "pause") console.error('Answer with "spanwarden approve".');
    },
  });
  const bought = airline.purchases.map(({ item, price }) => `${item} for $${price}`).join(" and ");
  console.log(`The run is ${run.status}. Bought: ${bought || "nothing"}.`);
} finally {
  await warden.close();
}
