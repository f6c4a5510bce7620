"""LangGraph, traced by OpenInference."""

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langchain_google_genai import ChatGoogleGenerativeAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation.langchain import LangChainInstrumentor
from spanwarden import Run

from harness import main
from shop import INSTRUCTIONS, Tools


def agent(text: str, model: str, tools: Tools, run: Run | None) -> str:
    gemini = ChatGoogleGenerativeAI(model=model).bind_tools(tools)

    def think(state: MessagesState) -> dict[str, list[AnyMessage]]:
        reply = gemini.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]])
        if run:
            usage = reply.usage_metadata
            tokens = (usage["input_tokens"], usage["output_tokens"]) if usage else (None, None)
            run.model_call(*tokens, model=model)
        return {"messages": [reply]}

    graph = StateGraph(MessagesState).add_node("think", think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    return str(graph.compile().invoke({"messages": [HumanMessage(text)]})["messages"][-1].text)


if __name__ == "__main__":
    LangChainInstrumentor().instrument()
    main(agent)
