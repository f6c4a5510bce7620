// Times `spanwarden test` beside promptfoo, whole process against whole process, on one Node and one agent.
// The floor is a bare Node program that sends the same requests and throws the spans away.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { describeCost, measureNode } from "./measure-command.mjs";
import { measurePromptfoo, prepare } from "./peers/promptfoo/evaluate.mjs";
import { againstAgent, BAD, GOOD, measureSuite, writeSuite } from "./refunds.mjs";
import { folder } from "./scratch.mjs";
import { count, times } from "./timing.mjs";

const BATCH_INTERVAL_SECONDS = 5;

const FLOOR = `
import http from "node:http";
const [url, port, count] = process.argv.slice(2);
http.createServer((request, response) => request.resume().on("end", () => response.end())).listen(port, "127.0.0.1");
let left = count;
const ask = () => new Promise((done) =>
  http.request(url, { method: "POST" }, (response) => response.resume().on("end", done)).end('{"input":"${GOOD}"}'));
await Promise.all([1, 2, 3, 4].map(async () => { while (left-- > 0) await ask(); }));
process.exit();`;

const skipped = prepare();
console.log(
  skipped ? `promptfoo is skipped: ${skipped}.` : `Both on Node ${process.version}, with only loopback.`,
);
const cwd = folder();
writeFileSync(path.join(cwd, "floor.mjs"), FLOOR);
const promptfoo = (options) => againstAgent((url, port) => measurePromptfoo({ cwd, url, port, ...options }));

// Passes would mean nothing if the assertions could not fail. This also warms the file cache.
writeSuite(cwd, 1, () => BAD);
await measureSuite({ cwd, runs: 1, exitCode: 1 });
if (!skipped) await promptfoo({ inputs: [BAD], runs: 1, passes: false });

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 100, 1000];
for (const size of sizes) {
  writeSuite(cwd, size);
  const prints = new RegExp(`\\b${count(size)} passed`);
  const ours = await measureSuite({ cwd, prints });
  const floor = await againstAgent((url, port) => measureNode(["floor.mjs", url, port, `${size}`], { cwd }));
  console.log(`${count(size)} scenario${size > 1 ? "s" : ""}: ${describeCost(ours)}`);
  console.log(`  floor: ${describeCost(floor)}`);
  if (!skipped) {
    const peer = await promptfoo({ inputs: Array(size).fill(GOOD), runs: size > 100 ? 1 : 3 });
    console.log(
      `  promptfoo: ${describeCost(peer)} (${times(peer.wall / ours.wall)} the time, ${times(peer.megabytes / ours.megabytes)} the memory)`,
    );
  }
  if (size !== sizes.at(-1)) continue;
  const batched = await measureSuite({ cwd, prints, flushes: false });
  const bound = BATCH_INTERVAL_SECONDS + 2 * ours.wall;
  console.log(
    `  with the SDK's default batching: ${describeCost(batched)}; one interval plus twice the flushed time is ${bound.toFixed(2)} s`,
  );
}
process.exit();
