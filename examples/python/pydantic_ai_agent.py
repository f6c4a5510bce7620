"""Pydantic AI, with its own OpenTelemetry instrumentation."""

from pydantic_ai import Agent, ModelResponse, RunContext
from pydantic_ai.capabilities import Hooks, Instrumentation
from spanwarden import Run

from harness import main
from shop import INSTRUCTIONS, Tools


def agent(text: str, model: str, tools: Tools, run: Run | None) -> str:
    async def report_usage(_: RunContext[object], *, response: ModelResponse, **__: object) -> ModelResponse:
        if run:
            await run.amodel_call(response.usage.input_tokens, response.usage.output_tokens, model=model)
        return response

    support = Agent(
        f"google:{model}",
        instructions=INSTRUCTIONS,
        tools=tools,
        capabilities=[Instrumentation(), Hooks(after_model_request=report_usage)],
    )
    return support.run_sync(text).output


if __name__ == "__main__":
    main(agent)
