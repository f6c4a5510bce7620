// Runs the named benchmarks, or all of them, each in a process of its own: npm run bench -- guard http
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { fileURLToPath } from "node:url";

const ALL = ["suite", "check", "guard", "http", "mcp", "features"];

const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0].model}`);
for (const name of names) {
  console.log(`\n${name}`);
  const { status } = spawnSync(process.execPath, [fileURLToPath(new URL(`${name}.mjs`, import.meta.url))], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
