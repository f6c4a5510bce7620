import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import type { Field } from "../../input/field.ts";
import type { Moment } from "../moment.ts";
import { withinBudget } from "./budget.ts";
import { createEnvironment } from "./environment.ts";
import { checkLiterals, explainFault } from "./faults.ts";
import { patchAfterCheck, patchBeforeCheck } from "./patches.ts";
import { namesIn, walk } from "./syntax-tree.ts";
import { show } from "./values.ts";
import type { Variable, Variables } from "./variables.ts";

const MAX_LENGTH = 20_000;

export interface Expression {
  source: string;
  type: string;
  /** Built-in names, functions, `args.NAME` and `tool NAME`, those reached through `let` included. */
  mentions: ReadonlySet<string>;
  evaluate: (moment: Moment) => unknown;
}

export interface Condition extends Expression {
  holds: (moment: Moment) => boolean;
}

/** cel-js gives functions no context, so they find the run here. Evaluation is synchronous. */
let current: Moment;
let functions: Environment | undefined;

function baseEnvironment(): Environment {
  return (functions ??= createEnvironment(() => current.history));
}

export function parseTree(source: string): ASTNode {
  if (source.length > MAX_LENGTH) throw new Error(`An expression may have at most ${MAX_LENGTH} characters.`);
  return baseEnvironment().parse(source).ast;
}

export function isReserved(name: string): boolean {
  return baseEnvironment().hasVariable(name);
}

interface Compiler {
  environment: Environment;
  context: object;
}

/** A set of names, and the compiler of expressions over them. */
export class Scope {
  readonly #variables: Variables;
  readonly #outer: Scope | undefined;
  /** By the names that an expression uses. Declaring every name for each would take quadratic time. */
  readonly #compilers = new Map<string, Compiler>();

  /** `variables` hide those of `outer`. */
  constructor(variables: Variables, outer?: Scope) {
    this.#variables = variables;
    this.#outer = outer;
  }

  variable(name: string): Variable | undefined {
    return this.#variables.get(name) ?? this.#outer?.variable(name);
  }

  /** Throws the first fault in the source. */
  compileSource(source: string): Expression {
    const tree = parseTree(source);
    const { environment, context } = this.#compilerFor(namesIn(tree));
    const program = environment.parse(source);
    checkLiterals(program.ast);
    patchBeforeCheck(program.ast);
    const { error, type = "dyn" } = program.check();
    if (error) throw error;
    patchAfterCheck(program.ast);
    const run = (): unknown => program(context);
    const evaluate = (moment: Moment): unknown => {
      current = moment;
      return withinBudget(run);
    };
    return { source, type, mentions: this.#mentions(tree), evaluate };
  }

  /** Compiles the field's value, or a part of it that starts at `offset`. Faults are reported on the field. */
  compile(field: Field, source = String(field.value), offset = 0): Expression | undefined {
    try {
      return this.compileSource(source);
    } catch (error) {
      const fault = explainFault(error, this.#names(), baseEnvironment());
      field.report(fault.message, offset + fault.offset);
      return undefined;
    }
  }

  /** Compiles an expression that must give true or false, if the field has one. */
  condition(field: Field): Condition | undefined {
    const expression = field.value === undefined ? undefined : this.compile(field);
    if (!expression) return undefined;
    if (expression.type !== "bool" && !expression.type.startsWith("dyn")) {
      field.report(`This must give true or false, but it gives ${expression.type}.`);
    }
    const holds = (moment: Moment): boolean => {
      const value = expression.evaluate(moment);
      if (typeof value !== "boolean") throw new Error(`it gave ${show(value)} instead of true or false`);
      return value;
    };
    return { ...expression, holds };
  }

  #names(): string[] {
    return [...this.#variables.keys(), ...(this.#outer ? this.#outer.#names() : [])];
  }

  #compilerFor(names: readonly string[]): Compiler {
    if (this.#outer && !names.some((name) => this.#variables.has(name)))
      return this.#outer.#compilerFor(names);
    const key = names.join();
    let compiler = this.#compilers.get(key);
    if (compiler) return compiler;
    this.#compilers.set(key, (compiler = { environment: baseEnvironment().clone(), context: {} }));
    for (const name of names) {
      const variable = this.variable(name);
      if (!variable) continue;
      compiler.environment.registerVariable(name, variable.type);
      Object.defineProperty(compiler.context, name, { get: () => variable.read(current) });
    }
    return compiler;
  }

  #mentions(tree: ASTNode): Set<string> {
    const mentions = new Set<string>();
    walk(tree, (node, bound) => {
      if (node.op === "id" && !bound.includes(node.args)) {
        for (const inner of this.variable(node.args)?.mentions ?? [node.args]) mentions.add(inner);
      } else if (node.op === "." || node.op === ".?") {
        if (node.args[0].args === "args" && node.args[0].op === "id") mentions.add(`args.${node.args[1]}`);
      } else if (node.op === "call") {
        const [name, [first]] = node.args;
        mentions.add(name);
        if (name === "result_of" && first?.op === "value") mentions.add(`tool ${first.args as string}`);
      }
    });
    return mentions;
  }
}
