import { canonicalJson } from "../run/values.ts";
import type { ToolMention } from "./content/messages.ts";
import { fieldsOf } from "./content/recorded.ts";
import { argumentsOf } from "./content/tool-values.ts";
import type { ToolReading } from "./dialects/reading.ts";

/**
 * What a model's requests tell of arguments that a tool's span leaves out. AutoGen records only the request's id.
 * OpenInference for LangChain records a tool's only argument without its name, if it is text or is called
 * `input` or `output`. A request for that tool, with that very value, gives the name back.
 */
export class AskedArguments {
  readonly #byId = new Map<string | undefined, ToolMention>();
  readonly #asked = new Map<string, unknown>();

  learn(requests: readonly ToolMention[]): void {
    for (const request of requests) {
      if (request.id) this.#byId.set(request.id, request);
      const args = fieldsOf(request.args);
      const [name, ...others] = Object.keys(args);
      if (name === undefined || others.length > 0) continue;
      if (typeof args[name] === "string" || name === "input" || name === "output")
        this.#asked.set(canonicalJson([request.name, args[name]]), args);
    }
  }

  of({ name, callId, input, args }: ToolReading): unknown {
    if (args === undefined && this.#byId.has(callId)) return argumentsOf(this.#byId.get(callId)!.args);
    if (input === undefined || this.#asked.size === 0) return args;
    return (
      this.#asked.get(canonicalJson([name, input])) ?? this.#asked.get(canonicalJson([name, args])) ?? args
    );
  }
}
