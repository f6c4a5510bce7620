import { InputError } from "../input/input-error.ts";
import { didYouMean } from "../input/spelling.ts";

/** In the order in which their keys are looked for. */
const PROVIDERS = {
  google: {
    url: "https://generativelanguage.googleapis.com/v1beta",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    model: "gemini-flash-latest",
  },
  anthropic: {
    url: "https://api.anthropic.com/v1",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariables: ["ANTHROPIC_API_KEY"],
    model: "claude-haiku-5-5",
  },
  openai: {
    url: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariables: ["OPENAI_API_KEY"],
    model: "gpt-5.4-mini",
  },
};

export type Provider = keyof typeof PROVIDERS;

/** What the settings say about where the model is. */
export interface ModelChoice {
  provider?: Provider | undefined;
  name?: string | undefined;
  base_url?: string | undefined;
  key_env?: string | undefined;
}

export interface Endpoint {
  provider: Provider;
  name: string;
  url: string;
  key: string | undefined;
  /** Where the key came from, or where it should be put. */
  keyVariable: string;
  /** A server of the user's own may take no key. */
  needsKey: boolean;
}

const OUR_KEY = "SPANWARDEN_MODEL_KEY";
const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];

/** CI systems set a secret that does not exist to the empty string. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function providerFromEnvironment(): Provider | undefined {
  const written = variable("SPANWARDEN_MODEL_PROVIDER");
  if (written === undefined || Object.hasOwn(PROVIDERS, written)) return written as Provider | undefined;
  const advice = didYouMean(written, PROVIDER_NAMES);
  throw new InputError(`SPANWARDEN_MODEL_PROVIDER must be one of ${PROVIDER_NAMES.join(", ")}.${advice}`);
}

function impliedProvider(name: string | undefined, url: string | undefined): Provider | undefined {
  if (url !== undefined) return "openai";
  if (name === undefined) return undefined;
  if (name.startsWith("gemini")) return "google";
  return name.startsWith("claude") ? "anthropic" : "openai";
}

/** The message leaves the address out, since a wrong one may hold a secret. */
function baseUrl(written: string, usual: URL): URL {
  const url = URL.parse(written);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new InputError(
      "The model's base URL must start with http:// or https://, and hold no user, password or query.",
    );
  }
  if (url.pathname === "/") url.pathname = usual.pathname;
  return url;
}

/** The environment wins over the file, field by field. */
export function findEndpoint(choice: ModelChoice, orProviderKey: boolean): Endpoint | undefined {
  const name = variable("SPANWARDEN_MODEL") ?? choice.name;
  const ownUrl = variable("SPANWARDEN_MODEL_URL") ?? choice.base_url;
  let provider = providerFromEnvironment() ?? choice.provider ?? impliedProvider(name, ownUrl);
  if (provider === undefined && choice.key_env !== undefined) {
    throw new InputError(
      'The "model" settings name a key, but no provider, name or base_url to use it with.',
    );
  }
  if (orProviderKey) provider ??= PROVIDER_NAMES.find((each) => PROVIDERS[each].keyVariables.some(variable));
  if (provider === undefined) return undefined;

  const defaults = PROVIDERS[provider];
  const usual = new URL(defaults.url);
  const url = baseUrl(ownUrl ?? variable(defaults.urlVariable) ?? defaults.url, usual);
  const hosted = url.origin === usual.origin;
  // A provider's usual key goes only where that provider's own SDK would send it.
  const usualKeys = hosted || ownUrl === undefined ? defaults.keyVariables : [];
  const keyVariables = [OUR_KEY, ...(choice.key_env === undefined ? usualKeys : [choice.key_env])];
  const keyVariable = keyVariables.find(variable) ?? keyVariables[1] ?? OUR_KEY;
  return {
    provider,
    name: name ?? defaults.model,
    url: (url.origin + url.pathname).replace(/\/$/, ""),
    key: variable(keyVariable),
    keyVariable,
    needsKey: hosted || choice.key_env !== undefined,
  };
}
