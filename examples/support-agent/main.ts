// node main.js [--port N] [--bug NAME] [--scripted]
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json, text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { context, propagation, ROOT_CONTEXT } from "@opentelemetry/api";
import { answer } from "./agent.ts";
import { type Bug, BUGS } from "./bugs.ts";
import { providerModel } from "./provider-model.ts";
import { scriptedModel } from "./scripted-model.ts";
import { SHOP } from "./shop.ts";
import { flushSpans } from "./tracing.ts";

const { port, bug, scripted } = parseArgs({
  options: { port: { type: "string" }, bug: { type: "string" }, scripted: { type: "boolean" } },
}).values;

if (bug !== undefined && !Object.hasOwn(BUGS, bug)) {
  console.error(`--bug must be one of ${Object.keys(BUGS).join(", ")}.`);
  process.exit(2);
}

const model = (scripted ? undefined : await providerModel()) ?? scriptedModel;

/** Continues the caller's trace, which is how a test finds the spans that belong to its scenario. */
function handle(input: string, carrier: object): Promise<string> {
  const setup = bug === undefined ? SHOP : BUGS[bug as Bug]();
  return context.with(propagation.extract(ROOT_CONTEXT, carrier), () => answer(model, setup, input));
}

async function respond(request: IncomingMessage): Promise<[status: number, body: object]> {
  const { input } = ((await json(request).catch(() => null)) ?? {}) as { input?: unknown };
  if (typeof input !== "string")
    return [400, { error: 'Post JSON such as {"input": "Where is order 456?"}.' }];
  try {
    return [200, { output: await handle(input, request.headers) }];
  } catch (error) {
    return [500, { error: (error as Error).message }];
  }
}

if (port === undefined) {
  try {
    console.log(await handle((await text(process.stdin)).trim(), { traceparent: process.env.TRACEPARENT }));
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  }
  await flushSpans();
} else {
  const server = createServer((request, response) => {
    void respond(request).then(([status, body]) => {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
      return flushSpans();
    });
  });
  server.listen(Number(port), "127.0.0.1", () => {
    console.log(`support-agent on ${model.name}: http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
}
