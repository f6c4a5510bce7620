import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Time between SIGTERM and SIGKILL, in which an agent may flush its spans. */
const GRACE_MS = 1000;

interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  zombie: boolean;
}

/** Slim Linux images have no `ps`, and macOS has no /proc. */
function listProcesses(): ProcessRow[] {
  const lines =
    process.platform === "linux"
      ? readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? statOf(name) : []))
      : spawnSync("ps", ["-Ao", "pid=,state=,ppid=,pgid="], { encoding: "utf8" }).stdout.split("\n");
  return lines.map((line) => {
    const [pid, state, parent, group] = line.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), group: Number(group), zombie: state?.[0] === "Z" };
  });
}

function statOf(pid: string): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return [pid + stat.slice(stat.lastIndexOf(")") + 1)];
  } catch {
    return []; // It ended while we were looking.
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** A command that was started as the leader of its own process group, and all that it started. */
export class ProcessTree {
  readonly #leader: number;
  /** Descendants may leave the group, and are hard to find once their parent has ended. */
  #members = new Set<number>();

  constructor(leader: number) {
    this.#leader = leader;
  }

  get groupIsAlive(): boolean {
    return send(-this.#leader, 0);
  }

  /** Asks every process to end, and then makes it. */
  async end(): Promise<void> {
    const deadline = performance.now() + GRACE_MS;
    this.signal("SIGTERM");
    while (this.#members.size > 0 && performance.now() < deadline) {
      await sleep(50);
      this.#findMembers();
    }
    if (this.#members.size > 0) this.signal("SIGKILL");
  }

  signal(signal: NodeJS.Signals): void {
    if (process.platform === "win32") {
      spawnSync("taskkill", ["/pid", String(this.#leader), "/t", "/f"]);
      return;
    }
    for (const { pid, group } of this.#findMembers()) if (group !== this.#leader) send(pid, signal);
    send(-this.#leader, signal);
  }

  #findMembers(): ProcessRow[] {
    const living = listProcesses().filter((row) => !row.zombie);
    const found = new Set(living.filter((row) => row.group === this.#leader || this.#members.has(row.pid)));
    // A set's iterator also visits what is added on the way.
    for (const member of found) for (const row of living) if (row.parent === member.pid) found.add(row);
    this.#members = new Set([...found].map((row) => row.pid));
    return [...found];
  }
}
