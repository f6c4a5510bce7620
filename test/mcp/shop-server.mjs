// A small server on the official SDK. Run, it speaks stdio; tests also serve it over HTTP.
import { fileURLToPath } from "node:url";
import { acceptedContent, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (words) => ({ content: [{ type: "text", text: words }] });

export function shop(happened = []) {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  const region = z.string().meta({ "x-mcp-header": "Region" });
  server.registerTool(
    "look",
    { inputSchema: z.object({ region }), annotations: { readOnlyHint: true } },
    (args) => text(`stock in ${args.region}`),
  );
  const amount = { inputSchema: z.object({ amount: z.number() }) };
  server.registerTool("pay", amount, (args) => {
    happened.push(`paid ${args.amount}`);
    return text(`paid ${args.amount}`);
  });
  server.registerTool("confirm_and_pay", amount, (args, { mcpReq }) => {
    const requestedSchema = z.object({ sure: z.boolean() });
    if (acceptedContent(mcpReq.inputResponses, "sure", requestedSchema)) return text(`paid ${args.amount}`);
    return inputRequired({
      inputRequests: { sure: inputRequired.elicit({ message: "Sure?", requestedSchema }) },
    });
  });
  server.registerTool("stall", { inputSchema: z.object({}) }, (_args, { mcpReq }) => {
    happened.push("stalled");
    mcpReq.signal.addEventListener("abort", () => happened.push("cancelled"));
    void mcpReq.notify({
      method: "notifications/progress",
      params: { progressToken: mcpReq["_meta"].progressToken, progress: 1 },
    });
    return new Promise(() => {});
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(() => shop());
