import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { InputError } from "../input/input-error.ts";
import { messageOf } from "../run/values.ts";

export type Role = "agent" | "operator";

export interface Token {
  value: string;
  /** Where a generated token is kept. Left out for one from the environment. */
  file?: string;
}

export type Tokens = Record<Role, Token>;

function variableOf(role: Role): string {
  return `SPANWARDEN_${role.toUpperCase()}_TOKEN`;
}

/** Outside the project, where an agent that can read its own folder could find the operator's token. */
function fileOf(role: Role): string {
  return path.join(
    process.env.XDG_CONFIG_HOME || path.join(homedir(), ".config"),
    "spanwarden",
    `${role}-token`,
  );
}

function generate(file: string): void {
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  // Linking a finished file into place lets two servers that start at once agree on one token.
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, randomBytes(24).toString("base64url"), { mode: 0o600 });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}

/** The role's token from the environment, else the one kept for this user, which is made if need be. */
export function loadToken(role: Role): Token {
  const given = process.env[variableOf(role)]?.trim();
  if (given) return { value: given };
  const file = fileOf(role);
  try {
    if (!existsSync(file)) generate(file);
    const value = readFileSync(file, "utf8").trim();
    if (!value) throw new Error("the file is empty");
    return { value, file };
  } catch (error) {
    throw new InputError([
      { place: { file }, message: `No ${role} token: ${messageOf(error)}. Set ${variableOf(role)}.` },
    ]);
  }
}

export function loadTokens(): Tokens {
  const tokens = { agent: loadToken("agent"), operator: loadToken("operator") };
  if (tokens.agent.value === tokens.operator.value) {
    throw new InputError(
      "The agent's token and the operator's are the same, so an agent could approve its own calls.",
    );
  }
  return tokens;
}
