// The same work on LangGraph with its SQLite checkpointer, which has no policy and does not sync to disk.
import { randomUUID } from "node:crypto";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const State = Annotation.Root({
  results: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

/** Each step's checkpoint is written before the next step begins, as the guard's are. */
const configFor = (thread) => ({
  configurable: { thread_id: thread },
  durability: "sync",
  recursionLimit: 1e6,
});

export function fourSteps(file, steps) {
  const builder = new StateGraph(State);
  for (const { tool, result } of steps) builder.addNode(tool, () => ({ results: [result] }));
  [START, ...steps.map(({ tool }) => tool)].forEach((from, at) =>
    builder.addEdge(from, steps[at]?.tool ?? END),
  );
  const graph = builder.compile({ checkpointer: SqliteSaver.fromConnString(file) });
  return () => graph.invoke({}, configFor(randomUUID()));
}

/** Runs the steps, and gives a function that goes back one step and returns the state there. */
export async function longRun(file, count, noteAt) {
  const checkpointer = SqliteSaver.fromConnString(file);
  const graph = new StateGraph(State)
    .addNode("step", ({ results }) => ({ results: [noteAt(results.length)] }))
    .addEdge(START, "step")
    .addConditionalEdges("step", ({ results }) => (results.length < count ? "step" : END))
    .compile({ checkpointer });
  const config = configFor("long");
  await graph.invoke({}, config);
  const { parentConfig } = await graph.getState(config);
  const restore = async (target) =>
    (await graph.getState(await graph.updateState(target, {}, "step"))).values.results;
  return {
    /** As its documentation does it: find the checkpoint in the history, then fork from it. */
    async rollBack() {
      for await (const { config: found } of graph.getStateHistory(config)) {
        if (found.configurable.checkpoint_id === parentConfig.configurable.checkpoint_id)
          return restore(found);
      }
      throw new Error("The checkpoint is gone.");
    },
    /** With the checkpoint's id kept by the caller. */
    rollBackById: () => restore(parentConfig),
    close: () => checkpointer.db.close(),
  };
}
