import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { CLI } from "./measure-command.mjs";
import { atExit } from "./scratch.mjs";

/** Starts a Node program that prints its address, and gives a client with kept-alive connections. */
export async function startServer(cwd, args) {
  const env = { ...process.env, SPANWARDEN_AGENT_TOKEN: "agent", SPANWARDEN_OPERATOR_TOKEN: "operator" };
  const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  const stop = () => child.kill("SIGKILL");
  atExit(stop);
  const { origin: url, port } = new URL(/http:\S+/.exec(await once(child.stdout, "data"))[0]);
  const agent = new http.Agent({ keepAlive: true });
  const send = (method, token) => async (route, body) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const request = http.request({ host: "127.0.0.1", port, path: route, method, agent, headers });
    const [response] = await once(request.end(JSON.stringify(body)), "response");
    const answer = await json(response);
    assert(response.statusCode < 300, answer.message);
    return answer;
  };
  return { url, stop, post: send("POST", "agent"), get: send("GET", "operator") };
}

/** `spanwarden serve`, with its store in `.spanwarden` under `cwd`. */
export function serve(cwd, rules = {}, flags = []) {
  writeFileSync(path.join(cwd, "rules.json"), JSON.stringify(rules));
  return startServer(cwd, [CLI, "serve", "--port", "0", "--rules", "rules.json", ...flags]);
}
