// The feed only says that something changed. Views then ask for the server's present state, and all of
// them do so after a reconnection, so nothing is missed or shown twice.
import type { Setup } from "../../../src/server/dashboard.ts";
import type { LiveMessage } from "../../../src/server/live.ts";
import { get } from "./api.ts";
import { Cell } from "./cell.ts";

const RETRY_MS = 1500;
/** The server sends a heartbeat every 15 seconds. */
const SILENCE_MS = 35_000;

export const connection = new Cell<"connecting" | "live" | "offline">("connecting");
export const setup = new Cell<Setup | undefined>(undefined);
/** Called with no message when anything may have changed. */
export const listeners = new Set<(message?: LiveMessage) => void>();

let clockSkewMs = 0;

export function serverNow(): number {
  return Date.now() + clockSkewMs;
}

function announce(message?: LiveMessage): void {
  for (const listener of listeners) listener(message);
}

function base64url(text: string): string {
  const bytes = String.fromCharCode(...new TextEncoder().encode(text));
  return btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Resolves when the feed is lost. */
function listen(token: string, stop: AbortSignal): Promise<void> {
  const url = new URL("v1/live", location.href).href.replace(/^http/, "ws");
  const socket = new WebSocket(url, ["spanwarden", `bearer.${base64url(token)}`]);
  const over = new AbortController();
  const { signal } = over;
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(watchdog);
      over.abort();
      socket.close();
      resolve();
    };
    let watchdog = setTimeout(end, SILENCE_MS);
    const onMessage = ({ data }: MessageEvent<string>): void => {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENCE_MS);
      const message = JSON.parse(data) as LiveMessage;
      if (message.type === "hello") connection.set("live");
      announce(message.type === "hello" ? undefined : message);
    };
    socket.addEventListener("message", onMessage, { signal });
    socket.addEventListener("close", end, { signal });
    stop.addEventListener("abort", end, { signal });
    addEventListener("offline", end, { signal });
  });
}

export async function stayConnected(token: string, stop: AbortSignal): Promise<void> {
  connection.set("connecting");
  while (!stop.aborted) {
    // Unlike a WebSocket, this tells a wrong token from a server that is down.
    const answer = await get<Setup>("setup").catch(() => undefined);
    if (answer && !stop.aborted) {
      clockSkewMs = answer.now - Date.now();
      setup.set(answer);
      // Behind a proxy that lets no WebSocket through, this keeps the views fresh.
      if (connection.get() === "offline") announce();
      await listen(token, stop);
    }
    if (!stop.aborted) connection.set("offline");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
