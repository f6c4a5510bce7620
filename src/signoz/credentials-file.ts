// SigNoz shows a key only once, so setup keeps it in a file that a shell and Node's --env-file both read.
import { appendFileSync, chmodSync, existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { parseEnv } from "node:util";
import { InputError } from "../input/input-error.ts";
import { readText, unreadable } from "../input/read-text.ts";

/** Outside the project, where it could be committed or read by an agent. */
export function defaultCredentialsFile(url: string): string {
  const folder = process.env.XDG_CONFIG_HOME || path.join(homedir(), ".config");
  return path.join(folder, "spanwarden", `signoz-${new URL(url).host.replace(/[^\w.]+/g, "-")}.env`);
}

export class CredentialsFile {
  readonly path: string;
  readonly #values: Record<string, string | undefined>;

  /** Writes to it at once, so that nothing is made in SigNoz whose secret could then not be kept. */
  constructor(file: string, url: string) {
    this.path = file;
    this.#values = existsSync(file) ? { ...parseEnv(readText(file)) } : {};
    if ((this.#values.SIGNOZ_URL?.replace(/\/+$/, "") ?? url) !== url) {
      const message = "holds the credentials of another SigNoz. Give --save another file.";
      throw new InputError([{ place: { file }, message }]);
    }
    this.set("SIGNOZ_URL", url);
  }

  get(name: string): string | undefined {
    return this.#values[name] || undefined;
  }

  /** It only appends, since the file may hold other things. The last line of a name wins. */
  set(name: string, value: string): void {
    if (this.#values[name] === value) return;
    if (/['\r\n]/.test(value)) throw new InputError(`${name} cannot hold an apostrophe or a line break.`);
    try {
      mkdirSync(path.dirname(this.path), { recursive: true, mode: 0o700 });
      const lead = existsSync(this.path) && /[^\n]$/.test(readText(this.path).slice(-1)) ? "\n" : "";
      appendFileSync(this.path, `${lead}export ${name}='${value}'\n`, { mode: 0o600 });
      chmodSync(this.path, 0o600);
    } catch (error) {
      throw unreadable(this.path, error);
    }
    this.#values[name] = value;
  }
}
