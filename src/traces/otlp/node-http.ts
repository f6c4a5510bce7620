/** From Node 22 on, `import` of this module also loads a WebSocket client: a tenth of a short suite's time. */
export const http = process.getBuiltinModule("node:http");
