import type { Field } from "../../input/field.ts";
import { TIMESTAMP } from "./environment.ts";
import { parseTree, Scope } from "./scope.ts";
import { walk } from "./syntax-tree.ts";
import type { Variable } from "./variables.ts";

const NOT_YET_DEFINED: Variable = { type: "dyn", read: () => null };
/** Types that let a misuse be found at load. Numbers are left open, since they mix. */
const KEPT_TYPES = new Set(["bool", "string", "Call", "list<Call>", TIMESTAMP]);

function namesIn(source: string): string[] {
  const names: string[] = [];
  try {
    walk(parseTree(source), (node, bound) => {
      if (node.op === "id" && !bound.includes(node.args)) names.push(node.args);
    });
  } catch {
    // Compiling the source reports the fault.
  }
  return names;
}

function isFree(name: string, outer: Scope): boolean {
  const taken = outer.variables.get(name);
  if (taken) return taken.mentions !== undefined;
  try {
    // CEL refuses its own words, such as `in`, `null` and `int`.
    new Scope(new Map([[name, NOT_YET_DEFINED]])).compileSource(name);
    return parseTree(name).args === name;
  } catch {
    return false;
  }
}

/** The scope with a `let` mapping added. Its names may use each other in any order, and hide outer ones. */
export function withLet(outer: Scope, definitions: Field): Scope {
  if (definitions.value === undefined) return outer;
  const variables = new Map(outer.variables);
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
    for (const used of namesIn(String(field.value))) define(used, [...users, name]);
    const expression = new Scope(new Map(variables)).compile(field);
    if (!expression) return;
    variables.set(name, {
      type: KEPT_TYPES.has(expression.type) ? expression.type : "dyn",
      mentions: expression.mentions,
      read: (moment) => moment.once(expression, expression.evaluate),
    });
  };
  for (const name of waiting) define(name, []);
  return new Scope(variables);
}
