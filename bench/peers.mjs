import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of a peer, which is installed there on first use, apart from the package's dependencies. */
export function installPeer(name, { node = process.execPath, flags = [] } = {}) {
  const cwd = fileURLToPath(new URL(`peers/${name}/`, import.meta.url));
  if (!existsSync(`${cwd}node_modules/.package-lock.json`)) {
    console.error(`Installing ${name} in ${cwd}`);
    const env = { ...process.env, PATH: path.dirname(node) + path.delimiter + process.env.PATH };
    execFileSync("npm", ["install", "--no-package-lock", ...flags], { cwd, env, stdio: ["ignore", 2, 2] });
  }
  return cwd;
}
