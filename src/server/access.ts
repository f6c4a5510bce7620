// Who may ask what: bearer tokens, and the checks that keep other web sites out.
import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { GuardError } from "../guard/guard-error.ts";
import type { Role, Tokens } from "./tokens.ts";

export type Access = Role | "either" | "none";

const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i;
/** A browser cannot set headers on a WebSocket, so it offers `bearer.` and the token in base64url. */
const TOKEN_PROTOCOL = /(?:^|,)\s*bearer\.([\w-]+)/;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

function digest(token: string): Buffer {
  return hash("sha256", token, "buffer");
}

function tokenIn(headers: IncomingHttpHeaders): string | undefined {
  const offered = TOKEN_PROTOCOL.exec(headers["sec-websocket-protocol"] ?? "")?.[1];
  return (
    /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1] ??
    (offered && Buffer.from(offered, "base64url").toString())
  );
}

export function tokenCheck(tokens: Tokens): (headers: IncomingHttpHeaders, access: Access) => void {
  const digests = (["agent", "operator"] as const).map((role) => ({
    role,
    expected: digest(tokens[role].value),
  }));
  return (headers, access) => {
    if (access === "none") return;
    const given = digest(tokenIn(headers) ?? "");
    const role = digests.find(({ expected }) => timingSafeEqual(expected, given))?.role;
    if (!role) throw new GuardError("unauthorized", "The bearer token is missing or wrong.");
    if (access !== "either" && access !== role)
      throw new GuardError("forbidden", `This needs the ${access}'s token, not the ${role}'s.`);
  };
}

/** On loopback, a foreign `Host` can only be a web page whose name was pointed at this machine. */
export function siteCheck(
  boundTo: string,
  publicUrl: string | undefined,
): (headers: IncomingHttpHeaders) => void {
  const published = publicUrl === undefined ? undefined : new URL(publicUrl);
  const localOnly = isLoopback(boundTo);
  return ({ host = "", origin }) => {
    if (localOnly && host !== published?.host && !isLoopback(host.replace(/:\d+$/, ""))) {
      throw new GuardError(
        "forbidden",
        'This server does not answer to that host name. Behind a proxy, set "guard.public_url".',
      );
    }
    if (origin !== undefined && origin !== published?.origin && origin.replace(/^https?:\/\//, "") !== host) {
      throw new GuardError("forbidden", "Requests from other web sites are refused.");
    }
  };
}
