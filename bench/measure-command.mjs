import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../dist/src/cli/main.js", import.meta.url));

const REPORT_USAGE =
  'data:text/javascript,import{writeSync}from"node:fs";process.on("exit",()=>writeSync(3,JSON.stringify(process.resourceUsage())))';

/**
 * Runs a Node program several times, and gives the figures of the run with the median wall time.
 * Each run must end with `exitCode`, and its output must match `prints`.
 */
export async function measureNode(args, { cwd, env, runs = 3, exitCode = 0, prints } = {}) {
  const samples = [];
  const outputFile = path.join(cwd, "output.txt");
  for (let run = 0; run < runs; run++) {
    const output = openSync(outputFile, "w");
    const began = performance.now();
    // Through a shell, because a process starts with its parent's memory as its peak.
    const child = spawn(
      "sh",
      ["-c", '"$@"; exit', "sh", process.execPath, "--import", REPORT_USAGE, ...args],
      {
        cwd,
        env,
        stdio: ["ignore", output, output, "pipe"],
      },
    );
    const [usage, [code]] = await Promise.all([text(child.stdio[3]), once(child, "exit")]);
    const wall = (performance.now() - began) / 1000;
    closeSync(output);
    const printed = () => readFileSync(outputFile, "utf8");
    if (code !== exitCode || prints?.test(printed()) === false) {
      throw new Error(`node ${args.join(" ")} exited with ${code}, and printed:\n${printed().slice(-3000)}`);
    }
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage);
    samples.push({ wall, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 });
  }
  return samples.sort((a, b) => a.wall - b.wall)[runs >> 1];
}

export function describeCost({ wall, cpu, megabytes }) {
  return `${wall.toFixed(2)} s wall, ${cpu.toFixed(2)} s CPU, ${Math.round(megabytes)} MB`;
}
