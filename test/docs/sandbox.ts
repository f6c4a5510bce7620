// Runs an example in a temporary project, in which `spanwarden` is this checkout.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { CLI, project, ROOT } from "../support/cli.ts";
import { FILES } from "./fixtures.ts";

export interface Setting {
  /** Beside, or in place of, the starter project and the recordings in `fixtures.ts`. */
  files?: Record<string, string>;
  /** Programs beyond Node and the shell's own. Where one is missing, the example is only checked, not run. */
  needs?: (keyof typeof PROBES)[];
  /** Starts fake servers. `PORT_4318` and the like give the port that stands for a documented one. */
  env?: () => Promise<Record<string, string>>;
}

const BASICS = ["bash", "cat", "cp", "grep", "sleep"];
const LIBRARIES = ["vitest", "@opentelemetry"];

/** `start READY COMMAND…` leaves a program running once it has printed READY, and notes the port that it names. */
const PRELUDE = `
exec 2>&1
PATH=$HOME/bin
trap 'echo "$?" >&3' ERR
start() {
  local ready=$1 log=$HOME/log-$((++started)); shift; port=
  : >"$log"; "$@" >>"$log" 2>&1 3>&- &
  until grep -qE "$ready" "$log"; do kill -0 $! || { cat "$log"; exit 99; }; sleep 0.05; done
  cat "$log"
  if [[ $(<"$log") =~ http://127.0.0.1:([0-9]+) ]]; then port=\${BASH_REMATCH[1]}; fi
}`;

/** No example may use a fixed port, where somebody's real server may be. */
const REWRITES: [RegExp, string][] = [
  [/\bnpx spanwarden\b/g, "spanwarden"],
  [/^(spanwarden serve\b[^#&\n]*).*/gm, "start Dashboard: $1 --port 0; export PORT_4700=$$port"],
  [/^(spanwarden demo --ui).*/gm, "start Dashboard: $1"],
  [/^(spanwarden approve --watch|node \S+main\.js drift).*/gm, "start '[Aa]pprov|pause' $1"],
  [
    /^(node \S+) --port 3000\b(.*)/gm,
    "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 start http: $1 --port 0$2\nPORT_3000=$$port",
  ],
  [/--agent-url /g, "--otlp-port $${PORT_4318:?} $&"],
  [/\b(?:127\.0\.0\.1|localhost):(\d+)/g, "127.0.0.1:$${PORT_$1:?}"],
];

const PROBES = {
  curl: ["--version"],
  openssl: ["version"],
  python3: ["-c", "import sys; sys.exit(sys.version_info < (3, 10))"],
};

export const isInstalled = (program: keyof typeof PROBES) => spawnSync(program, PROBES[program]).status === 0;

function makeProject({ files, needs = [] }: Setting) {
  const cwd = project({ ...FILES, ...files });
  cpSync(path.join(ROOT, "examples/starter"), cwd, { recursive: true, force: false });
  cpSync(path.join(ROOT, "examples"), path.join(cwd, "examples"), {
    recursive: true,
    filter: (source) => !/^(node_modules|\..*)$/.test(path.basename(source)),
  });
  const links = {
    dist: path.join(ROOT, "dist"),
    "node_modules/spanwarden": ROOT,
    ...Object.fromEntries(
      LIBRARIES.map((name) => [`node_modules/${name}`, path.join(ROOT, "node_modules", name)]),
    ),
    ".home/bin/node": process.execPath,
  };
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    symlinkSync(target, path.join(cwd, name));
  }
  // Nothing else is on the PATH, so a new example cannot start Docker or an installer.
  const offer = (name: string, command: string) =>
    writeFileSync(path.join(cwd, ".home/bin", name), `#!/bin/sh\n${command} "$@"`, { mode: 0o755 });
  offer("spanwarden", `exec node '${CLI}'`);
  for (const name of [...BASICS, ...needs]) offer(name, `PATH='${process.env.PATH}' exec ${name}`);
  return cwd;
}

/** Gives all that the script printed, and the exit code of each command that failed. */
export async function runShell(written: string, setting: Setting) {
  const script = REWRITES.reduce((result, [from, to]) => result.replaceAll(from, to), written);
  const foreign = /\b[a-z]+:\/\/(?!127\.0\.0\.1:\$\{PORT_)\S*/.exec(script.replaceAll(/ #.*/g, ""));
  if (foreign) throw new Error(`${foreign[0]} is not a server of this test.`);

  const cwd = makeProject(setting);
  const HOME = path.join(cwd, ".home");
  const env = { HOME, PATH: process.env.PATH, NO_COLOR: "1", CI: "1", ...(await setting.env?.()) };
  const command = `${PRELUDE}\n${script}\nexit 0`;
  const shell = spawn("bash", ["--norc", "-c", command], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  // The group holds whatever `start` left running, and is gone if there was nothing.
  onTestFinished(() => {
    try {
      process.kill(-shell.pid!, "SIGKILL");
    } catch {}
  });
  const failures = text(shell.stdio[3] as NodeJS.ReadableStream);
  let output = "";
  shell.stdout!.setEncoding("utf8").on("data", (chunk) => (output += chunk));
  const [code] = await once(shell, "close");
  if (code !== 0) throw new Error(`The script ended early, with ${code}:\n${output}`);
  return { output, exits: (await failures).split("\n").filter(Boolean).map(Number) };
}
