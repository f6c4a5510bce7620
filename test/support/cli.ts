import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = path.join(ROOT, "dist/src/cli/main.js");
/** Real traces and runs that others recorded; only `test/external` may read them. */
export const SHARED_DATA = path.join(ROOT, "../shared/data");

/** A folder with these files, removed when the current test ends. */
export function project(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(path.join(tmpdir(), "spanwarden-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

interface StartOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

/** The developer's own keys and endpoints must not steer a test. */
function cleanEnvironment() {
  const ours = /^(SPANWARDEN_|SIGNOZ_|OTEL_|GITHUB_|FORCE_COLOR)|_API_KEY$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name)));
}

/** Starts a Node program, which is killed if it outlives the current test. */
export function startNode(args: string[], { cwd, env, input }: StartOptions = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...cleanEnvironment(), ...env } });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (chunk) => (output.stdout += chunk));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (output.stderr += chunk));
  child.stdin.on("error", () => {}).end(input);
  const exited = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on("close", (code) => resolve({ code, ...output })),
  );
  onTestFinished(() => void child.kill("SIGKILL"));

  /** Resolves with the first match in what the program has printed. */
  const printed = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout + output.stderr);
        if (match) resolve(match);
      };
      child.stdout.on("data", look);
      child.stderr.on("data", look);
      void exited.then(() => reject(new Error(`Exited without printing ${pattern}:\n${output.stderr}`)));
      look();
    });
  return { child, output, exited, printed };
}

export function startSpanwarden(args: string[], options?: StartOptions) {
  return startNode([CLI, ...args], options);
}

/** Runs the built command to its end. */
export function spanwarden(args: string[], options?: StartOptions) {
  return startSpanwarden(args, options).exited;
}
