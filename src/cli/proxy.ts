import { setMaxListeners } from "node:events";
import path from "node:path";
import { z } from "zod";
import { childUpstream } from "../adapters/mcp/child-upstream.ts";
import { log } from "../adapters/mcp/log.ts";
import { ProxyRules } from "../adapters/mcp/proxy-rules.ts";
import type { Proxy } from "../adapters/mcp/relay.ts";
import { serveStdio } from "../adapters/mcp/stdio-front.ts";
import { Warden } from "../client/warden.ts";
import { type GuardOptions, openGuard, resolveSettings } from "../guard/open-guard.ts";
import { Field } from "../input/field.ts";
import { InputError } from "../input/input-error.ts";
import { quotable } from "../input/schemas.ts";
import { fillFromEnvironment, hideHeader, hideSecretsOf } from "../testing/secrets.ts";
import { EXIT } from "./exit-codes.ts";

/** Numbers arrive as text, which the settings' schemas take. */
export interface ProxyFlags extends GuardOptions {
  rules?: string;
  plan?: string;
  upstream?: string;
  header?: string[];
  port?: string;
}

const portFlag = z.object({ "--port": quotable(z.number().int().min(0).max(65_535)).optional() });

function parseHeader(written: string): [name: string, value: string] {
  const [, name, template] = /^([\w-]+):(.*)$/s.exec(written) ?? [];
  // The value may be a secret, so no message repeats it.
  if (name === undefined) throw new InputError("--header must look like 'Authorization: Bearer ${TOKEN}'.");
  const value = fillFromEnvironment(template!, `--header ${name}`).trim();
  if (/[^\t -~]/.test(value))
    throw new InputError(`--header ${name} holds a character that HTTP does not allow.`);
  hideHeader(name, value);
  return [name.toLowerCase(), value];
}

async function serverOf(
  command: string[],
  { upstream, header = [] }: ProxyFlags,
): Promise<Pick<Proxy, "openUpstream" | "title">> {
  if ((upstream === undefined) === !command[0])
    throw new InputError("Name one MCP server: either its command after --, or --upstream URL.");
  if (upstream === undefined) {
    if (header.length > 0) throw new InputError("--header is only for --upstream.");
    // Its arguments may hold secrets.
    return { openUpstream: childUpstream(command), title: `MCP server ${path.basename(command[0]!)}` };
  }
  if (!/^https?:\/\//i.test(upstream) || !URL.canParse(upstream))
    throw new InputError("--upstream must be an address that starts with http:// or https://.");
  const url = new URL(upstream);
  hideSecretsOf(url);
  const headers = Object.fromEntries(header.map(parseHeader));
  const { HttpUpstream } = await import("../adapters/mcp/http-upstream.ts");
  return {
    openUpstream: (events) => new HttpUpstream(url, headers, events),
    title: `MCP server ${url.host}`,
  };
}

export async function proxy(command: string[], flags: ProxyFlags): Promise<void> {
  const { "--port": port } = new Field({ "--port": flags.port }).parseOrThrow(portFlag);
  const server = await serverOf(command, flags);
  const settings = resolveSettings(flags);
  const ruleFile = flags.rules ?? (settings.rules && settings.resolvePath(settings.rules));
  if ((ruleFile ?? flags.plan ?? settings.guard.max_budget) === undefined)
    throw new InputError("There is nothing to hold calls to. Give --rules, --plan or --max-budget.");
  const rules = new ProxyRules({ rules: ruleFile, plan: flags.plan });
  const { serveHttp } = port === undefined ? {} : await import("../adapters/mcp/http-front.ts");

  const guard = await openGuard({ ...flags, rules: rules.ruleSet }, settings);
  const warden = new Warden(guard);
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupt.abort());
  // An agent that has gone takes our standard error with it, and the run has still to be finished.
  process.stderr.on("error", () => {});
  const parts = { ...server, guard, warden, rules, interrupted: interrupt.signal };
  try {
    const cause = await (serveHttp ? serveHttp(parts, port!) : serveStdio(parts));
    if (cause instanceof InputError) throw cause;
    if (!cause) return;
    log(cause.message);
    process.exitCode = EXIT.failed;
  } finally {
    await warden.close();
  }
}
