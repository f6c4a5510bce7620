import { expect, test } from "vitest";
import { runOfTranscript } from "../../src/traces/containers/transcript.ts";
import { agent, runOf, type Sketch, span } from "./support.ts";

const NOTICE = "Spanwarden did not run book.\nRule b: never";
const traced = (attributes: object, more?: Sketch) =>
  span("book", { "openinference.span.kind": "TOOL", "tool.name": "book", ...attributes }, more);
const book = (item: string, at: [number, number], result?: string) =>
  traced({ "input.value": JSON.stringify({ item }), "output.value": result }, { at });
const marker = (at: number, decision = "rollback", detached = true) =>
  span(
    "spanwarden.refusal",
    { "spanwarden.decision": decision, "spanwarden.tool": "book", "spanwarden.detached": detached },
    { at: [at, at] },
  );
const itemsRun = (...sketches: Sketch[]) =>
  runOf(agent(sketches)).toolCalls.map(({ args }: any) => args.item);

test.each<[string, Sketch[], string[]]>([
  ["a notice needs no marker", [book("a", [1, 9], "ok"), book("b", [2, 8], NOTICE)], ["a"]],
  [
    "a notice and its marker are one refusal",
    [book("a", [1, 6], "ok"), book("b", [2, 8], NOTICE), marker(5)],
    ["a"],
  ],
  ["a notice about another tool is a result", [book("a", [1, 9], "Spanwarden did not run pay.")], ["a"]],
  [
    "a marker takes the call that is open",
    [book("a", [1, 4.5]), book("b", [5, 6]), book("c", [7, 8]), marker(5)],
    ["a", "c"],
  ],
  [
    "a replay is not the notice's marker",
    [book("a", [1, 2], "ok"), book("b", [5, 6], NOTICE), marker(1, "replayed"), marker(5)],
    [],
  ],
  ["a marker outside every call takes none", [book("a", [1, 2]), book("b", [8, 9]), marker(5)], ["a", "b"]],
  ["a marker that is not detached takes none", [book("a", [1, 9]), marker(5, "rollback", false)], ["a"]],
])("%s", (_, sketches, items) => expect(itemsRun(...sketches)).toEqual(items));

test("a refused call in a transcript did not run", () => {
  const messages = [`Error: ${NOTICE}`, "booked"].flatMap((content) => [
    { role: "assistant", tool_calls: [{ id: "1", function: { name: "book", arguments: "{}" } }] },
    { role: "tool", tool_call_id: "1", content },
  ]);
  const { toolCalls, steps } = runOfTranscript({ messages }, "chat");
  expect(toolCalls).toMatchObject([{ result: "booked" }]);
  expect(steps.slice(2)).toEqual([
    { type: "call_began", call: 0 },
    { type: "call_ended", call: 0 },
  ]);
});

const message = (status: string) => ({ lc: 1, kwargs: { tool_call_id: "1", content: "full", status } });

test.each([
  ["a ToolMessage", { output: message("success") }, { result: "full", ok: true }],
  ["a ToolMessage's error", { output: message("error") }, { result: "full", ok: false }],
  [
    "a Command",
    { output: { lg_name: "Command", update: { messages: [message("success")] } } },
    { result: "full" },
  ],
])("LangChain.js: %s is opened", (_, output, call) => {
  expect(runOf(traced({ "output.value": JSON.stringify(output) })).toolCalls).toMatchObject([call]);
});

test("OpenAI Agents: hidden content is unknown, not empty", () => {
  expect(runOf(traced({ "output.value": "" })).toolCalls[0]!.result).toBeUndefined();
  expect(runOf(traced({ "input.value": "{}", "output.value": "" })).toolCalls[0]!.result).toBe("");
});
