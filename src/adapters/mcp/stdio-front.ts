import { once } from "node:events";
import { readLines } from "./lines.ts";
import { MAX_AGENT_BYTES, NOT_JSON_RPC, readFrame, TOO_LARGE } from "./message.ts";
import { type Proxy, Relay } from "./relay.ts";

function write(text?: string): void {
  if (text !== undefined) process.stdout.write(`${text}\n`);
}

/** Serves the agent that started us. Gives the cause if it was the server that ended the connection. */
export async function serveStdio(proxy: Proxy): Promise<Error | undefined> {
  const relay = new Relay(proxy, write);
  readLines(process.stdin, MAX_AGENT_BYTES, {
    line(text) {
      const frame = readFrame(text);
      if (frame) relay.receive(frame, { note: write, end: write });
      else write(NOT_JSON_RPC);
    },
    tooLong: () => write(TOO_LARGE),
  });
  const agentLeft = Promise.race([
    once(process.stdin, "end"),
    once(process.stdout, "error"),
    once(proxy.interrupted, "abort"),
  ]).then(
    () => undefined,
    () => undefined,
  );
  const cause = await Promise.race([agentLeft, relay.serverEnded]);
  await relay.close();
  process.stdin.destroy();
  return cause;
}
