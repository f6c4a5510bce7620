// Expressions inside findings. Wording never changes a verdict, so nothing here throws at a call.
import type { ASTNode } from "@marcbachmann/cel-js";
import type { Field } from "../../input/field.ts";
import { shorten } from "../../run/values.ts";
import type { Moment } from "../moment.ts";
import { type Expression, parseTree, type Scope } from "./scope.ts";
import { walk } from "./syntax-tree.ts";
import { fromCel, isMapping, show } from "./values.ts";

export type Wording = (moment: Moment) => string;

const PLACEHOLDER = /\{\{(.*?)\}\}(?!\})/gs;
const MAX_VALUES_SHOWN = 6;

function tryTo(describe: () => string): string | undefined {
  try {
    return describe();
  } catch {
    return undefined;
  }
}

/** A `message` with `{{expression}}` placeholders. One that cannot be evaluated reads as "?". */
export function compileTemplate(field: Field, scope: Scope): Wording {
  const template = String(field.value);
  const expressions = new Map<number, Expression | undefined>();
  for (const { 1: source = "", index } of template.matchAll(PLACEHOLDER)) {
    expressions.set(index, scope.compile(field, source, index + 2));
  }
  return (moment) =>
    template.replace(PLACEHOLDER, (_whole, _source, index: number) => {
      const text = tryTo(() => {
        const given = expressions.get(index)!.evaluate(moment);
        const value = Array.isArray(given) || isMapping(given) ? given : fromCel(given);
        return typeof value === "string" ? shorten(value, 200) : show(value);
      });
      return text ?? "?";
    });
}

/** `order.total` for the node of that text; nothing for a node that is not a plain path. */
function pathOf(node: ASTNode): string | undefined {
  if (node.op === "id") return node.args;
  const parent = node.op === "." ? pathOf(node.args[0]) : undefined;
  return parent && `${parent}.${(node.args as [ASTNode, string])[1]}`;
}

/** The values that an expression read, such as "args.amount is 500, order.total is 120". */
export function compileValues({ source }: Expression, scope: Scope): Wording {
  const found = new Set<string>();
  walk(parseTree(source), (node, bound) => {
    const path = pathOf(node);
    const [root = ""] = path?.split(".") ?? [];
    if (path && root !== "calls" && scope.variable(root) && !bound.includes(root)) found.add(path);
  });
  const parents = new Set([...found].map((path) => path.replace(/\.?[^.]+$/, "")));
  const paths = [...found].filter((path) => !parents.has(path));
  const compiled = new Map<string, Expression>();
  const describe = (path: string, moment: Moment): string => {
    if (!compiled.has(path)) compiled.set(path, scope.compileSource(path));
    return `${path} is ${show(compiled.get(path)!.evaluate(moment))}`;
  };
  return (moment) =>
    paths
      .slice(0, MAX_VALUES_SHOWN)
      .flatMap((path) => tryTo(() => describe(path, moment)) ?? [])
      .join(", ");
}
