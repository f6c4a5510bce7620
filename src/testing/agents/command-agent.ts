import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { resultText } from "../../run/values.ts";
import { childEnvironment } from "../../settings/child-environment.ts";
import type { AgentSettings } from "../../settings/testing.ts";
import type { Doubt } from "../result.ts";
import { excerpt, fillFromEnvironment, withoutSecrets } from "../secrets.ts";
import type { SpanSource } from "../spans/span-source.ts";
import {
  type Agent,
  MAX_REPLY_BYTES,
  type Question,
  type Reply,
  REPLY_TOO_LARGE,
  type Turn,
} from "./agent.ts";
import { ProcessTree } from "./process-tree.ts";

/** How long to read on after the exit, when something that the command started holds its output open. */
const DRAIN_MS = 200;
const KEPT_STDERR = 16_384;

/** Every span, and soon: one that is sampled out or dropped from a full queue could hide a violation. */
export const SDK_SETTINGS = {
  OTEL_SDK_DISABLED: "false",
  OTEL_TRACES_SAMPLER: "always_on",
  OTEL_BSP_SCHEDULE_DELAY: "100",
  OTEL_BSP_MAX_QUEUE_SIZE: "65536",
};

export interface CommandOptions {
  cwd: string;
  settings: AgentSettings;
  source: SpanSource;
}

/** A conversation's history goes in a file, because it may outgrow the environment. */
class HistoryFiles {
  #folder: string | undefined;

  variablesFor({ id, history }: Turn): Record<string, string> {
    const turn = `${history.length / 2 + 1}`;
    const file = path.join(
      (this.#folder ??= mkdtempSync(path.join(tmpdir(), "spanwarden-"))),
      `${id}-${turn}.json`,
    );
    writeFileSync(file, JSON.stringify(history));
    return { SPANWARDEN_CONVERSATION_ID: id, SPANWARDEN_TURN: turn, SPANWARDEN_HISTORY_FILE: file };
  }

  readonly remove = (): void => {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  };
}

export function createCommandAgent(command: string, options: CommandOptions): Agent {
  const extra = Object.entries(options.settings.env ?? {}).map(
    ([name, value]) => [name, fillFromEnvironment(String(value), `agent.env.${name}`)] as const,
  );
  const environment = { ...childEnvironment(), ...SDK_SETTINGS, ...Object.fromEntries(extra) };
  const trees = new Set<ProcessTree>();
  const end = async (tree: ProcessTree): Promise<void> => {
    await tree.end();
    trees.delete(tree);
  };
  // Children in their own groups would outlive a crash of ours, or a second Ctrl-C.
  const killAll = (): void => trees.forEach((tree) => tree.signal("SIGKILL"));
  const histories = new HistoryFiles();
  process.on("exit", killAll).on("exit", histories.remove);

  const ask = ({ input, traceId, traceparent, turn, signal }: Question): Promise<Reply> =>
    new Promise((resolve) => {
      const child = spawn(command, {
        shell: true,
        cwd: options.cwd,
        detached: process.platform !== "win32",
        env: {
          ...environment,
          ...options.source.exportVariables(traceId),
          ...(turn && histories.variablesFor(turn)),
          TRACEPARENT: traceparent,
        },
      });
      child.on("error", ({ message }) => {
        const cure = "Check the command, or lower --concurrency.";
        resolve({ error: { cause: `Could not start the agent: ${message}`, cure } });
      });
      if (child.pid === undefined) return;
      const tree = new ProcessTree(child.pid);
      trees.add(tree);

      let over = false;
      const conclude = (reply: () => Reply | Promise<Reply>): void => {
        if (over) return;
        over = true;
        resolve(reply());
      };
      const stop = (error: Doubt): void => conclude(() => end(tree).then(() => ({ error })));
      signal.addEventListener("abort", () => stop(signal.reason));

      const stdout: Buffer[] = [];
      let size = 0;
      let stderr = "";
      child.stdout.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_REPLY_BYTES) stop(REPLY_TOO_LARGE);
        else stdout.push(chunk);
      });
      child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
        stderr = (stderr + chunk).slice(-KEPT_STDERR);
      });
      // A command that does not read its input closes the pipe, which is its own business.
      child.stdin.on("error", () => {}).end(resultText(input));

      const exited = (code: number | null, killedBy: string | null): void =>
        conclude(() => {
          // What it left running may still export spans, so that is ended with the suite.
          if (!tree.groupIsAlive) trees.delete(tree);
          if (code !== 0) return { error: crash(code, killedBy, stderr) };
          return { output: new TextDecoder().decode(Buffer.concat(stdout)).trimEnd(), exited: true };
        });
      child.on("close", exited);
      child.on("exit", (code, killedBy) => {
        setTimeout(() => setImmediate(exited, code, killedBy), DRAIN_MS).unref();
      });
    });

  const close = async (): Promise<void> => {
    await Promise.all([...trees].map(end));
    histories.remove();
    process.off("exit", killAll).off("exit", histories.remove);
  };
  return { label: excerpt(command, 200), ask, close };
}

function crash(code: number | null, killedBy: string | null, stderr: string): Doubt {
  const ending = killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`;
  const lastLines = withoutSecrets(stripVTControlCharacters(stderr))
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "" && !/^\s+at /.test(line))
    .slice(-8)
    .map((line) => excerpt(line, 300));
  return {
    cause: [`The agent ${ending}.`, ...lastLines].join("\n"),
    cure:
      code === 126 || code === 127
        ? "The shell could not run the command. Check its spelling, and that it is installed."
        : "Run the command yourself, with the scenario's input on standard input.",
  };
}
