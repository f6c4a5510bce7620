import { canonicalJson } from "../run/values.ts";
import type { ToolMention } from "./content/messages.ts";
import { fieldsOf } from "./content/recorded.ts";
import type { ToolReading } from "./dialects/reading.ts";

/**
 * OpenInference for LangChain records a tool's only argument without its name, if it is text or is called
 * `input` or `output`. A model's request for that tool, with that very value, gives the name back.
 */
export class LoneArguments {
  readonly #asked = new Map<string, unknown>();

  learn(requests: readonly ToolMention[]): void {
    for (const request of requests) {
      const args = fieldsOf(request.args);
      const [name, ...others] = Object.keys(args);
      if (name === undefined || others.length > 0) continue;
      if (typeof args[name] === "string" || name === "input" || name === "output")
        this.#asked.set(canonicalJson([request.name, args[name]]), args);
    }
  }

  named({ name, input, args }: ToolReading): unknown {
    if (input === undefined || this.#asked.size === 0) return args;
    return (
      this.#asked.get(canonicalJson([name, input])) ?? this.#asked.get(canonicalJson([name, args])) ?? args
    );
  }
}
