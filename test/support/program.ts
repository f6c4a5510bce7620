import { spawn } from "node:child_process";
import { once } from "node:events";

/** Starts a program that is not ours, with only this environment. `stop` also ends its children. */
export function startProgram(program: string, args: string[], env: Record<string, string>) {
  const child = spawn(program, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const closed = once(child, "close");
  return {
    log: () => log,
    closed,
    stop: async () => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGKILL");
      await closed;
    },
  };
}
