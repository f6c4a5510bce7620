import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../../input/input-error.ts";
import { shorten } from "../../run/values.ts";
import { childEnvironment } from "../../settings/child-environment.ts";
import { ProcessTree } from "../../testing/agents/process-tree.ts";
import { excerpt } from "../../testing/secrets.ts";
import { readLines } from "./lines.ts";
import { log } from "./log.ts";
import { MAX_SERVER_BYTES, readFrame } from "./message.ts";
import type { OpenUpstream } from "./upstream.ts";

/** Time for a server to end by itself once its input is closed, and for its last output to arrive. */
const GRACE_MS = 500;

const living = new Set<ProcessTree>();
// In their own process groups, they would outlive a crash of ours.
process.on("exit", () => living.forEach((tree) => tree.signal("SIGKILL")));

/** A server that we start, and talk to on its standard input and output. */
export function childUpstream([program = "", ...args]: string[]): OpenUpstream {
  return (events) => {
    const child = spawn(program, args, {
      env: childEnvironment(),
      stdio: ["pipe", "pipe", "inherit"],
      detached: process.platform !== "win32",
    });
    child.on("error", ({ message }) =>
      events.ended(
        new InputError(`The MCP server "${shorten(program, 200)}" could not be started: ${message}`),
      ),
    );
    if (child.pid === undefined) return { send: () => {}, close: async () => {} };
    const tree = new ProcessTree(child.pid);
    living.add(tree);

    const closed = new Promise((resolve) => child.on("close", resolve));
    const closedOrLate = (): Promise<unknown> => Promise.race([closed, sleep(GRACE_MS, 0, { ref: false })]);
    child.on("exit", (code, signal) => {
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      // Something that it started may hold its output open.
      void closedOrLate().then(() => events.ended(new Error(`The MCP server ${how}.`)));
    });
    child.stdin.on("error", () => {});
    readLines(child.stdout, MAX_SERVER_BYTES, {
      line(text) {
        const frame = readFrame(text);
        if (frame?.messages.every(({ value }) => "jsonrpc" in value))
          for (const message of frame.messages) events.received(message);
        else log(`The MCP server printed something that is not JSON-RPC: ${excerpt(text, 200)}`);
      },
      tooLong: () => events.ended(new Error("The MCP server sent a message over the limit of 64 MiB.")),
    });

    return {
      send: ({ text }) => void child.stdin.write(`${text}\n`),
      async close() {
        child.stdin.end();
        await closedOrLate();
        await tree.end();
        living.delete(tree);
        child.stdout.destroy();
      },
    };
  };
}
