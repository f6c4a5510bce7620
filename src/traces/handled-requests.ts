// A model asks for some things as if they were tools, although the agent has no tool to run, and so none to trace.
import type { ToolMention } from "./content/messages.ts";
import { fieldsOf } from "./content/recorded.ts";
import type { Inference } from "./model-calls.ts";
import type { Known } from "./read-spans.ts";

/** The names under which frameworks ask for a final or a structured answer. */
const ANSWER = /^(?:final_(?:result(?:_.*)?|answer|output)|set_model_response|structured_?output|json)$/i;
/** The ids that Anthropic and OpenAI give to the tools that they run themselves. */
const PROVIDER_ID = /^(?:srvtoolu|mcptoolu|ws|fs|ci|ig|mcp)_\w{16}/;
/** What follows the model in LangChain's `with_structured_output`. */
const ANSWER_PARSER = /\b(?:Pydantic|JsonOutputKey)ToolsParser\b/;

/** The requests that are an answer, a handoff or a tool on the provider's side. */
export function handledRequests(known: readonly Known[], inferences: readonly Inference[]): ToolMention[] {
  const parsed = new Set(
    known.flatMap(({ span, above }) => (above && ANSWER_PARSER.test(span.name) ? above : [])),
  );
  const handsOff =
    known.some(({ reading }) => reading.role === "handoff") ||
    known.filter(({ reading }) => reading.role === "agent").length > 1;
  return inferences.flatMap(({ known: asker, requests }) =>
    requests.filter(
      ({ id = "", name = "", byProvider }) =>
        byProvider ||
        PROVIDER_ID.test(id) ||
        ANSWER.test(name) ||
        (handsOff && name.startsWith("transfer_to_")) ||
        (asker.above && parsed.has(asker.above)) ||
        isPydanticOutput(asker, name),
    ),
  );
}

function isPydanticOutput({ span }: Known, name: string): boolean {
  const { output_tools: tools } = fieldsOf(span.attributes.model_request_parameters);
  return Array.isArray(tools) && tools.some((tool) => fieldsOf(tool).name === name);
}
