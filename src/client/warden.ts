import { z } from "zod";
import type { Connection } from "../guard/connection.ts";
import { GuardError } from "../guard/guard-error.ts";
import type { GuardOptions } from "../guard/open-guard.ts";
import { parseRequest, type StartRequest } from "../guard/requests.ts";
import { GuardedRun, type RunParts, type Tools } from "./guarded-run.ts";
import type { RemoteOptions } from "./http-connection.ts";
import { Outbox } from "./outbox.ts";
import { snapshot } from "./snapshot.ts";
import { activeTraceparent } from "./tracing.ts";

export interface RunOptions extends Partial<RunParts["listeners"]> {
  /** Your tools by name, so that the library can run undos. */
  tools?: Tools | undefined;
}

export interface StartOptions extends Omit<StartRequest, "tools">, RunOptions {
  /** What each tool does, for a model that drafts the plan. */
  toolDescriptions?: Record<string, string> | undefined;
}

export type WardenOptions = (GuardOptions | RemoteOptions) & RunOptions;

export class Warden {
  readonly #connection: Connection;
  readonly #defaults: RunOptions;
  readonly #outbox = new Outbox();

  constructor(connection: Connection, defaults: RunOptions = {}) {
    this.#connection = connection;
    this.#defaults = defaults;
  }

  async startRun({
    tools,
    toolDescriptions = {},
    onPause,
    onDecision,
    ...request
  }: StartOptions = {}): Promise<GuardedRun> {
    const names = Object.keys({ ...this.#defaults.tools, ...tools, ...toolDescriptions });
    const described =
      names.length > 0 ? names.map((name) => ({ name, description: toolDescriptions[name] })) : undefined;
    const { id } = await this.#connection.startRun(
      snapshot({ traceparent: activeTraceparent(), tools: described, ...request }),
    );
    return this.#handle(id, { tools, onPause, onDecision }, false);
  }

  /** Goes on with a run that this or another process started. */
  async resumeRun(id: string, options: RunOptions = {}): Promise<GuardedRun> {
    await this.#connection.getRun(id);
    return this.#handle(id, options, true);
  }

  /** Sends what is still unsent, and lets go of the store or the sockets. Paused calls reject. */
  async close(): Promise<void> {
    this.#outbox.closed = true;
    await this.#outbox
      .flush()
      ?.catch((error: Error) => process.emitWarning(`Spanwarden closed with news unsent. ${error.message}`));
    await this.#connection.close();
  }

  #handle(id: string, { tools, onPause, onDecision }: RunOptions, resumed: boolean): GuardedRun {
    const defaults = this.#defaults;
    return new GuardedRun(id, {
      resumed,
      connection: this.#connection,
      outbox: this.#outbox,
      tools: { ...defaults.tools, ...tools },
      listeners: { onPause: onPause ?? defaults.onPause, onDecision: onDecision ?? defaults.onDecision },
    });
  }
}

const any = z.unknown().optional();

/** A misspelt `rules` must not give a guard with none. */
const embeddedKeys = z.strictObject({
  rules: any,
  data: any,
  store: any,
  maxBudget: any,
  thresholds: any,
  shadow: any,
  approvalTimeout: any,
  shareContent: any,
  config: any,
} satisfies Record<keyof GuardOptions, unknown>);
const remoteKeys = z.strictObject({
  url: any,
  token: any,
  retryFor: z.number().min(0).optional(),
} satisfies Record<keyof RemoteOptions, unknown>);

/** A guard in this process (`{ rules, data }`) or a client of `spanwarden serve` (`{ url, token }`). */
export async function createWarden({
  tools,
  onPause,
  onDecision,
  ...options
}: WardenOptions = {}): Promise<Warden> {
  const defaults = { tools, onPause, onDecision };
  if (!("url" in options)) {
    parseRequest(embeddedKeys, options);
    const { openGuard } = await import("../guard/open-guard.ts");
    return new Warden(await openGuard(options), defaults);
  }
  // An unset variable must not quietly turn a remote guard into a local one with no rules.
  if (!options.url) throw new GuardError("bad_request", '"url" is given but empty.');
  parseRequest(remoteKeys, options);
  const { httpConnection } = await import("./http-connection.ts");
  return new Warden(httpConnection(options), defaults);
}
