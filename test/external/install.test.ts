// Installs the package as a user would, so it needs npm, git and a package registry.
import { execFile } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { project, ROOT, startNode } from "../support/cli.ts";

const INSTALL_TIMEOUT_MS = 20 * 60_000;

async function run(cwd: string, program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd })).stdout;
}

/** The working tree without what git ignores, so that building it cannot disturb other tests' dist/. */
async function copyOfSources() {
  const copy = project();
  const listed = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const name of listed.split("\0").filter((file) => file && existsSync(path.join(ROOT, file)))) {
    cpSync(path.join(ROOT, name), path.join(copy, name));
  }
  return copy;
}

async function tarball(source: string) {
  symlinkSync(path.join(ROOT, "node_modules"), path.join(source, "node_modules"), "junction");
  const printed = await run(source, "npm", "pack", "--silent");
  return path.join(source, printed.trim().split("\n").at(-1)!);
}

async function gitUrl(source: string) {
  await run(source, "git", "init", "--quiet");
  await run(source, "git", "add", "--all");
  await run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "-qm",
    "Test",
  );
  return `git+${pathToFileURL(source).href}`;
}

test.each([
  ["npm pack", tarball],
  ["a git URL", gitUrl],
])(
  "installed from %s, the demo, init and test work",
  async (_, packageOf) => {
    const cwd = project({ "package.json": '{"private":true}' });
    const spec = await packageOf(await copyOfSources());
    await run(cwd, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", spec);
    for (const [command, printed] of [
      ["demo", "✓ A padded prompt fails on max_total_tokens alone."],
      ["init", "spanwarden.yaml"],
      ["test", "1 passed"],
    ] as const) {
      const result = await startNode(["node_modules/.bin/spanwarden", command], { cwd }).exited;
      expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(printed) });
    }
  },
  INSTALL_TIMEOUT_MS,
);
