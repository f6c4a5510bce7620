// The flight example's fake airline, over HTTP on loopback. It prints each tool that runs.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Airline } from "../../dist/examples/flight-agent/airline.js";

const tools = new Map(Object.entries(new Airline().tools));

async function runTool(request, response) {
  const name = request.url.slice(1);
  response.setHeader("content-type", "application/json");
  try {
    const args = await json(request);
    console.log(name, JSON.stringify(args));
    response.end(JSON.stringify(tools.get(name)(args)));
  } catch (error) {
    response.writeHead(500).end(JSON.stringify({ message: error.message }));
  }
}

const server = createServer((request, response) => void runTool(request, response));
server.listen(Number(process.argv[2] ?? 4710), "127.0.0.1", () =>
  console.log(`The fake airline is at http://127.0.0.1:${server.address().port}`),
);
