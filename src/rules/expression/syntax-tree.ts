import type { ASTNode } from "@marcbachmann/cel-js";

export const LOOPS = new Set(["all", "exists", "exists_one", "filter", "map"]);

export function operandsOf(node: ASTNode): readonly ASTNode[] {
  switch (node.op) {
    case "value":
    case "id":
      return [];
    case ".":
    case ".?":
      return [node.args[0]];
    case "call":
      return node.args[1];
    case "rcall":
      return [node.args[1], ...node.args[2]];
    case "map":
      return node.args.flat();
    case "!_":
    case "-_":
      return [node.args];
    default:
      return node.args;
  }
}

/** Visits every node, with the names that the loops and `cel.bind`s around it have bound. */
export function walk(
  node: ASTNode,
  visit: (node: ASTNode, bound: readonly string[]) => void,
  bound: readonly string[] = [],
): void {
  visit(node, bound);
  const operands = operandsOf(node);
  const binds = node.op === "rcall" && (LOOPS.has(node.args[0]) || node.args[0] === "bind");
  const variable = binds && operands[1]?.op === "id" ? operands[1].args : undefined;
  operands.forEach((operand, position) => {
    // The value of a `cel.bind` cannot see the name that it is bound to.
    const outside = position === 0 || (position === 2 && (node.args as unknown[])[0] === "bind");
    if (variable === undefined || outside) walk(operand, visit, bound);
    else if (position > 1) walk(operand, visit, [...bound, variable]);
  });
}

/** The names that an expression takes from its scope, each once. */
export function namesIn(tree: ASTNode): string[] {
  const names = new Set<string>();
  walk(tree, (node, bound) => {
    if (node.op === "id" && !bound.includes(node.args)) names.add(node.args);
  });
  return [...names];
}
