// Messages that a server could read otherwise than the guard does. None of them is passed on.
import { isRecord, nestsDeeperThan, shorten } from "../../run/values.ts";
import { MAX_NESTING } from "../../guard/requests.ts";
import { outlineOf } from "./json-text.ts";
import { type Message, TOOL_CALL } from "./message.ts";

const MESSAGE_KEYS = ["jsonrpc", "id", "method", "params", "result", "error"];
const CALL_KEYS = ["name", "arguments"];

/** Go's JSON reader ignores case (and takes ſ for s), C ends a string at NUL, and others trim. */
function loosely(word: string): string {
  return word.split("\0", 1)[0]!.trim().toUpperCase().toLowerCase();
}

/** Says so if one of the words is not a known one, but might be taken for it. */
export function lookalikeAmong(words: readonly string[], known: readonly string[]): string | undefined {
  for (const word of words) {
    if (known.includes(word)) continue;
    if (word === "__proto__") return '"__proto__" could stand in for any other key.';
    const loose = loosely(word);
    const meant = known.find((each) => loosely(each) === loose);
    if (meant)
      return `${JSON.stringify(shorten(word, 100))} could be taken for "${meant}". Spell it exactly.`;
  }
  return undefined;
}

/** Why a message from the agent cannot be passed on, if so. */
export function faultIn({ text, value, method, params, key }: Message): string | undefined {
  if (!text.startsWith("{")) return "A message must be a JSON object.";
  if ("method" in value && method === undefined) return '"method" must be a string.';
  const isCall = method === TOOL_CALL;
  const repeated = outlineOf(text).repeatedKeys.find(({ depth }) => isCall || depth === 1);
  if (repeated) return `The key ${JSON.stringify(shorten(repeated.key, 100))} is given twice.`;
  const lookalike = lookalikeAmong(Object.keys(value), MESSAGE_KEYS);
  if (lookalike || !isCall) return lookalike ?? lookalikeAmong([method ?? ""], [TOOL_CALL]);

  if (key === undefined) return "A tool call needs an id, or its outcome could never be known.";
  if (typeof params.name !== "string") return 'A tool call needs "params.name".';
  if (!isRecord(params.arguments ?? {})) return '"params.arguments" must be an object.';
  if (nestsDeeperThan(params.arguments, MAX_NESTING))
    return `The arguments are nested more than ${MAX_NESTING} levels deep.`;
  return lookalikeAmong(Object.keys(params), CALL_KEYS);
}
