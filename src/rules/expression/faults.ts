// Says what is wrong with an expression, in a user's words.
import { type ASTNode, type Environment, ParseError } from "@marcbachmann/cel-js";
import { didYouMean } from "../../input/spelling.ts";
import { messageOf } from "../../run/values.ts";
import { compilePattern } from "../pattern.ts";
import { CALL_FIELDS } from "./environment.ts";
import { REPLACED } from "./patches.ts";
import { operandsOf, walk } from "./syntax-tree.ts";
import { parseTimestamp } from "./timestamp.ts";

interface CelError {
  code?: string;
  summary?: string;
  node?: ASTNode;
}

const LITERAL_CHECKS = new Map<string, (literal: string) => unknown>([
  ["matches", compilePattern],
  ["timestamp", parseTimestamp],
]);

/** A pattern or a time that is written out can be found wrong at load rather than at some later call. */
export function checkLiterals(tree: ASTNode): void {
  walk(tree, (node) => {
    if (node.op !== "call" && node.op !== "rcall") return;
    const last = operandsOf(node).at(-1);
    if (last?.op !== "value" || typeof last.args !== "string") return;
    try {
      LITERAL_CHECKS.get(node.args[0])?.(last.args);
    } catch (error) {
      throw new ParseError(messageOf(error), last);
    }
  });
}

function asWritten(text: string): string {
  return Object.entries(REPLACED).reduce((written, [name, ours]) => written.replaceAll(ours, name), text);
}

/** The cause of an error from cel-js or from one of our functions, on one line. */
export function causeOf(error: unknown): string {
  const { summary = messageOf(error), code, node } = error as CelError;
  const where = code === "no_such_key" && node ? ` in ${node.input.slice(node.start, node.end)}` : "";
  return asWritten(summary).replace(/dyn<(\w+)>/g, "$1") + where;
}

export function explainFault(
  error: unknown,
  variables: Iterable<string>,
  environment: Environment,
): { message: string; offset: number } {
  const { code, node } = error as CelError;
  const offset = node?.pos ?? 0;
  if (code === "unknown_variable" && node?.op === "id") {
    return { offset, message: `Unknown name "${node.args}".${didYouMean(node.args, variables)}` };
  }
  if (code === "no_such_key" && node?.op === ".") {
    const [, field] = node.args;
    return {
      offset,
      message: `A call has no field "${field}".${didYouMean(field, Object.keys(CALL_FIELDS))}`,
    };
  }
  if (code === "no_matching_overload" && (node?.op === "call" || node?.op === "rcall")) {
    const known = environment.getDefinitions().functions.map(({ name }) => asWritten(name));
    const name = asWritten(node.args[0]);
    if (!known.includes(name))
      return { offset, message: `Unknown function "${name}".${didYouMean(name, known)}` };
  }
  return { offset, message: `${causeOf(error).replace(/\.$/, "")}.` };
}
