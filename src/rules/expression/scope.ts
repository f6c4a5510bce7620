import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import type { Field } from "../../input/field.ts";
import type { Moment } from "../moment.ts";
import { withinBudget } from "./budget.ts";
import { createEnvironment } from "./environment.ts";
import { checkLiterals, explainFault } from "./faults.ts";
import { patchAfterCheck, patchBeforeCheck } from "./patches.ts";
import { walk } from "./syntax-tree.ts";
import { show } from "./values.ts";
import type { Variables } from "./variables.ts";

const MAX_LENGTH = 20_000;

export interface Expression {
  source: string;
  type: string;
  /** Variables, functions, `args.NAME` and `tool NAME`, those reached through `let` included. */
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

/** A set of names, and the compiler of expressions over them. */
export class Scope {
  readonly variables: Variables;
  readonly #context = {};
  #environment: Environment | undefined;

  constructor(variables: Variables) {
    this.variables = variables;
  }

  /** Throws the first fault in the source. */
  compileSource(source: string): Expression {
    const mentions = this.#mentions(parseTree(source));
    const program = (this.#environment ??= this.#createEnvironment()).parse(source);
    checkLiterals(program.ast);
    patchBeforeCheck(program.ast);
    const { error, type = "dyn" } = program.check();
    if (error) throw error;
    patchAfterCheck(program.ast);
    const run = (): unknown => program(this.#context);
    const evaluate = (moment: Moment): unknown => {
      current = moment;
      return withinBudget(run);
    };
    return { source, type, mentions, evaluate };
  }

  /** Compiles the field's value, or a part of it that starts at `offset`. Faults are reported on the field. */
  compile(field: Field, source = String(field.value), offset = 0): Expression | undefined {
    try {
      return this.compileSource(source);
    } catch (error) {
      const fault = explainFault(error, this.variables.keys(), baseEnvironment());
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

  #createEnvironment(): Environment {
    const environment = baseEnvironment().clone();
    for (const [name, { type, read }] of this.variables) {
      environment.registerVariable(name, type);
      Object.defineProperty(this.#context, name, { get: () => read(current) });
    }
    return environment;
  }

  #mentions(tree: ASTNode): Set<string> {
    const mentions = new Set<string>();
    walk(tree, (node, bound) => {
      if (node.op === "id" && !bound.includes(node.args)) {
        mentions.add(node.args);
        for (const inner of this.variables.get(node.args)?.mentions ?? []) mentions.add(inner);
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
