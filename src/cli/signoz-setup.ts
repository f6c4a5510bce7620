import { z } from "zod";
import { Field } from "../input/field.ts";
import { quotable } from "../input/schemas.ts";
import { loadSettings } from "../settings/settings.ts";
import { requireConnection } from "../signoz/connection.ts";
import { CredentialsFile, defaultCredentialsFile } from "../signoz/credentials-file.ts";
import { setUp } from "../signoz/setup.ts";
import { SignozError } from "../signoz/signoz-error.ts";
import { EXIT } from "./exit-codes.ts";

export interface SetupFlags {
  save?: string;
  channel?: string;
  wait: string;
  config?: string;
}

const waitFlag = z.object({ "--wait": quotable(z.number().min(0).max(86_400)) });

export function waitMsOf(typed: string): number {
  return new Field({ "--wait": typed }).parseOrThrow(waitFlag)["--wait"] * 1000;
}

export async function signozSetup({ save, channel, wait, config }: SetupFlags): Promise<void> {
  const waitMs = waitMsOf(wait);
  const connection = requireConnection(loadSettings(config).signoz);
  const file = new CredentialsFile(save ?? defaultCredentialsFile(connection.url), connection.url);
  const say = (subject: string, outcome: string): void => console.log(`✓ ${subject.padEnd(16)} ${outcome}`);
  try {
    await setUp(connection, { file, waitMs, channel, say });
  } catch (error) {
    if (!(error instanceof SignozError)) throw error;
    console.error(`✗ ${error.message}\n  ${error.cure}`);
    process.exitCode = EXIT.failed;
  }
  if (file.get("SIGNOZ_API_KEY") ?? file.get("SIGNOZ_ADMIN_PASSWORD")) {
    console.log(`\nThe credentials are in ${file.path}, which only you can read.`);
  }
  if (!process.exitCode && file.get("SIGNOZ_API_KEY")) {
    console.log('Load that file into your shell with ".", then run "spanwarden doctor".');
  }
}
