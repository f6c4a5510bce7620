import type { Field } from "../../input/field.ts";
import { TIMESTAMP } from "./environment.ts";
import { isReserved, parseTree, Scope } from "./scope.ts";
import { namesIn } from "./syntax-tree.ts";
import type { Variable } from "./variables.ts";

const NOT_YET_DEFINED: Variable = { type: "dyn", read: () => null };
/** Types that let a misuse be found at load. Numbers are left open, since they mix. */
const KEPT_TYPES = new Set(["bool", "string", "Call", "list<Call>", TIMESTAMP]);

/** Evaluation recurses through each name that builds on another. */
const MAX_CHAIN = 100;

function namesUsedBy(source: string): string[] {
  try {
    return namesIn(parseTree(source));
  } catch {
    // Compiling the source reports the fault.
    return [];
  }
}

function isFree(name: string, outer: Scope): boolean {
  const taken = outer.variable(name);
  if (taken) return taken.mentions !== undefined;
  try {
    // CEL refuses its own words, such as `in`, `null` and `int`.
    return parseTree(name).args === name && !isReserved(name);
  } catch {
    return false;
  }
}

/** The scope with a `let` mapping added. Its names may use each other in any order, and hide outer ones. */
export function withLet(outer: Scope, definitions: Field): Scope {
  if (definitions.value === undefined) return outer;
  const variables = new Map<string, Variable>();
  const chains = new Map<string, number>();
  const waiting = new Set<string>();
  for (const name of Object.keys(definitions.value as object)) {
    if (isFree(name, outer)) waiting.add(name);
    else definitions.at(name).report(`"${name}" cannot be used as a name. Choose another.`, "key");
  }
  for (const name of waiting) variables.set(name, NOT_YET_DEFINED);

  const define = (name: string, users: readonly string[]): void => {
    const field = definitions.at(name);
    if (users.includes(name))
      field.report(`"${name}" depends on itself: ${[...users, name].join(" → ")}.`, "key");
    if (!waiting.delete(name)) return;
    let chain = 1;
    for (const used of namesUsedBy(String(field.value))) {
      if (users.length <= MAX_CHAIN) define(used, [...users, name]);
      chain = Math.max(chain, 1 + (chains.get(used) ?? 0));
    }
    if (chain > MAX_CHAIN)
      field.report(`"${name}" builds on a chain of more than ${MAX_CHAIN} names.`, "key");
    else chains.set(name, chain);
    const expression = new Scope(variables, outer).compile(field);
    if (!expression) return;
    variables.set(name, {
      type: KEPT_TYPES.has(expression.type) ? expression.type : "dyn",
      mentions: expression.mentions,
      read: (moment) => moment.once(expression, expression.evaluate),
    });
  };
  for (const name of waiting) define(name, []);
  return new Scope(variables, outer);
}
