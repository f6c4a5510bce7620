"""A plain google-genai tool loop, with hand-made spans."""

import json

from google import genai
from google.genai import types
from opentelemetry import trace
from spanwarden import Run

from harness import main
from shop import INSTRUCTIONS, Tools

MAX_TURNS = 10
tracer = trace.get_tracer("support")


def run_tool(call: types.FunctionCall, tools: Tools) -> types.Part:
    tool = next(tool for tool in tools if tool.__name__ == call.name)
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool.__name__,
        "gen_ai.tool.call.arguments": json.dumps(call.args),
    }
    with tracer.start_as_current_span(f"execute_tool {call.name}", attributes=attributes) as span:
        result = tool(**(call.args or {}))
        span.set_attribute("gen_ai.tool.call.result", json.dumps(result))
    return types.Part.from_function_response(name=tool.__name__, response={"output": result})


def agent(text: str, model: str, tools: Tools, run: Run | None) -> str:
    config = types.GenerateContentConfig(
        system_instruction=INSTRUCTIONS,
        tools=[*tools],
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    attributes = {"gen_ai.operation.name": "generate_content", "gen_ai.request.model": model}
    message: list[types.PartUnionDict] = [text]
    with genai.Client() as client:
        chat = client.chats.create(model=model, config=config)
        for _ in range(MAX_TURNS):
            with tracer.start_as_current_span(f"generate_content {model}", attributes=attributes) as span:
                response = chat.send_message(message)
                usage = response.usage_metadata
                assert usage and usage.prompt_token_count and usage.total_token_count
                # Gemini counts thoughts apart from the answer. Both are output.
                tokens = usage.prompt_token_count, usage.total_token_count - usage.prompt_token_count
                span.set_attribute("gen_ai.usage.input_tokens", tokens[0])
                span.set_attribute("gen_ai.usage.output_tokens", tokens[1])
            if run:
                run.model_call(*tokens, model=model)
            if not response.function_calls:
                return response.text or ""
            message = [run_tool(call, tools) for call in response.function_calls]
    raise RuntimeError(f"No answer after {MAX_TURNS} turns.")


if __name__ == "__main__":
    main(agent)
