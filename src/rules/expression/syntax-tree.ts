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
    if (variable === undefined || position === 0) walk(operand, visit, bound);
    else if (position > 1) walk(operand, visit, [...bound, variable]);
  });
}
