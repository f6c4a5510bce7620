import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../dist/src/cli/main.js", import.meta.url));

const REPORT_USAGE =
  'data:text/javascript,import{writeSync}from"node:fs";process.on("exit",()=>writeSync(3,JSON.stringify(process.resourceUsage())))';

/** Runs a Node program several times, and gives the figures of the run with the median wall time. */
export async function measureNode(args, { cwd, runs = 3, exitCode = 0 } = {}) {
  const samples = [];
  for (let run = 0; run < runs; run++) {
    const began = performance.now();
    const stdio = ["ignore", "ignore", "inherit", "pipe"];
    const child = spawn(process.execPath, ["--import", REPORT_USAGE, ...args], { cwd, stdio });
    const [usage, [code]] = await Promise.all([text(child.stdio[3]), once(child, "exit")]);
    const wall = (performance.now() - began) / 1000;
    if (code !== exitCode) throw new Error(`node ${args.join(" ")} exited with ${code}, not ${exitCode}`);
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage);
    samples.push({ wall, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 });
  }
  return samples.sort((a, b) => a.wall - b.wall)[runs >> 1];
}

export function describeCost({ wall, cpu, megabytes }) {
  return `${wall.toFixed(2)} s wall, ${cpu.toFixed(2)} s CPU, ${Math.round(megabytes)} MB`;
}
