import path from "node:path";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { ROOT_CONTEXT, SpanKind, trace } from "@opentelemetry/api";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import {
  BasicTracerProvider,
  ConsoleSpanExporter,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { InputError } from "../../src/input/input-error.ts";
import { parseLiteral } from "../../src/traces/content/literal.ts";
import { readRuns } from "../../src/traces/read-runs.ts";
import { runFromSpans } from "../../src/traces/run-from-spans.ts";
import { project, spanwarden } from "../support/cli.ts";
import {
  agent,
  idOf,
  jsonLines,
  model,
  otlpOf,
  runsAt,
  runsIn,
  spansOf,
  storyOf,
  tokens,
  tool,
  toolsOf,
  TRACE,
} from "./support.ts";

const json = JSON.stringify;
const NOTE = `It's "quoted" \`here\`,\n${"and long ".repeat(20)}{[`;
const ATTRIBUTES = { "tool.name": "find", "tool.result": NOTE };
const START = 1_700_000_000_000_123;

/** One failed client span with one event, as the real SDK exports and prints it. */
function fromSdk() {
  const memory = new InMemorySpanExporter();
  let printed = "";
  const dir = vi
    .spyOn(console, "dir")
    .mockImplementation((value, options) => void (printed += `${inspect(value, options)}\n`));
  const provider = new BasicTracerProvider({
    idGenerator: { generateTraceId: () => TRACE, generateSpanId: () => idOf(1) },
    spanProcessors: [memory, new ConsoleSpanExporter()].map((exporter) => new SimpleSpanProcessor(exporter)),
  });
  const caller = trace.setSpanContext(ROOT_CONTEXT, { traceId: TRACE, spanId: idOf(9), traceFlags: 1 });
  provider
    .getTracer("test")
    .startSpan(
      "find",
      { kind: SpanKind.CLIENT, attributes: ATTRIBUTES, startTime: [1_700_000_000, 123_000] },
      caller,
    )
    .addEvent("note", { n: 1 })
    .setStatus({ code: 2 })
    .end([1_700_000_000, 623_000]);
  dir.mockRestore();
  return {
    printed,
    protobuf: Buffer.from(ProtobufTraceSerializer.serializeRequest(memory.getFinishedSpans())!),
  };
}

const { printed, protobuf } = fromSdk();
const framed = Buffer.concat([Buffer.from([0, 0, protobuf.length >> 8, protobuf.length & 255]), protobuf]);
const base64 = (hex: string) => Buffer.from(hex, "hex").toString("base64");
const tags = (fields: object) => Object.entries(fields).map(([key, value]) => ({ key, value }));
const otlpSpan = {
  traceId: base64(TRACE),
  spanId: base64(idOf(1)),
  parentSpanId: base64(idOf(9)),
  kind: "SPAN_KIND_CLIENT",
  startTimeUnixNano: `${START}000`,
  endTimeUnixNano: `${START + 500}000`,
  status: { code: "STATUS_CODE_ERROR" },
  attributes: Object.entries(ATTRIBUTES).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  events: [{ name: "note", attributes: [{ key: "n", value: { intValue: 1 } }] }],
};
const otlp = { resourceSpans: [{ scopeSpans: [{ spans: [otlpSpan] }] }] };
const python = json(
  {
    context: { trace_id: `0x${TRACE}`, span_id: `0x${idOf(1)}` },
    parent_id: `0x${idOf(9)}`,
    kind: "SpanKind.CLIENT",
    start_time: "2023-11-14T22:13:20.000123Z",
    end_time: "2023-11-14T22:13:20.000623Z",
    status: { status_code: "ERROR" },
    attributes: ATTRIBUTES,
    events: [{ name: "note", timestamp: "2023-11-14T22:13:20.000200Z", attributes: { n: 1 } }],
  },
  null,
  4,
);

const CONTAINERS: Record<string, string | Buffer> = {
  "OTLP JSON": json(otlp),
  "indented, with a BOM and CRLF": `\uFEFF\r\n${json(otlp, null, 2).replaceAll("\n", "\r\n")}`,
  "JSON Lines with logs between": `${jsonLines(otlp, { resourceLogs: [] })}\n  \n${json(otlp)}`,
  "a list, one export a line": `[\n${json(otlp)},\n${json(otlp)}\n]`,
  "snake-case OTLP": json(otlp).replace(/"\w+":/g, (key) =>
    key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
  ),
  protobuf,
  "the Collector's protobuf": Buffer.concat([framed, framed]),
  Tempo: json({ trace: { batches: [{ instrumentationLibrarySpans: [{ spans: [otlpSpan] }] }] } }),
  Jaeger: json({
    data: [
      {
        traceID: TRACE.slice(1),
        spans: [
          {
            spanID: "1",
            references: [{ refType: "CHILD_OF", spanID: "9" }],
            startTime: START,
            duration: 500,
            tags: tags({ ...ATTRIBUTES, "span.kind": "client", error: true }),
            logs: [{ fields: tags({ event: "note", n: 1 }) }],
          },
        ],
      },
    ],
  }),
  Zipkin: json([
    [
      {
        traceId: TRACE,
        id: idOf(1),
        parentId: idOf(9),
        kind: "CLIENT",
        timestamp: START,
        duration: 500,
        tags: { ...ATTRIBUTES, error: "" },
        annotations: [{ value: '{"note": {"n": 1}}' }],
      },
    ],
  ]),
  "Python's console": `[INFO] starting\n${python}\n{'printed': 1}\n{"level": "info"}\n${python}\nDone.\n`,
  "JavaScript's console": `Listening…\n${printed}{ printed: [Function: f] }\n${printed}`,
};

describe.each(Object.entries(CONTAINERS))("%s", (_, content) => {
  test.each([
    ["plain", content],
    ["gzipped", gzipSync(content)],
  ])("%s", async (_, bytes) => {
    expect(await runsIn(bytes)).toMatchObject([
      {
        id: TRACE,
        toolCalls: [{ tool: "find", result: NOTE, ok: false }],
        spans: [
          {
            spanId: idOf(1),
            parentId: idOf(9),
            kind: "client",
            startNs: BigInt(START) * 1000n,
            endNs: BigInt(START + 500) * 1000n,
            events: [{ name: "note", attributes: { n: 1 } }],
          },
        ],
      },
    ]);
  });
});

describe("many files", () => {
  const [first, second, root] = spansOf(agent([tool("a"), tool("b")]));

  test("a trace split over files is one run, and a folder's other files are passed over", async () => {
    const folder = project({
      "1.txt": jsonLines(otlpOf([first])),
      "deep/2.bin": gzipSync(jsonLines(otlpOf([second]), otlpOf([root]))),
      "README.md": "Notes\n```\n{\n  example\n}\n```",
      "labels.json": '{"a": 1}',
      "picture.png": Buffer.from([0x89, 0x50, 0, 0]),
    });
    expect((await runsAt([folder, path.join(folder, "1.txt")])).map(toolsOf)).toEqual([["a", "b"]]);
  });

  test("a folder with no recording, or with a broken one, is bad input", async () => {
    await expect(runsAt([project({ "a.md": "Notes" })])).rejects.toThrow(
      "no file in this folder holds a trace",
    );
    await expect(runsAt([project({ a: json(otlp), b: '{"resou' })])).rejects.toThrow(
      "b:1: the JSON is cut off",
    );
    await expect(runsAt(["absent.json"])).rejects.toThrow("absent.json: no such file");
  });

  test("big files give each trace as soon as its last span is in, and never sooner", async () => {
    const filler = Array.from({ length: 100 }, (_, index) =>
      otlpOf(spansOf(tool("filler", { traceId: idOf(index + 1).repeat(2) }, { note: "x".repeat(100_000) }))),
    );
    const last = json(otlpOf([second, root]), null, 1).replaceAll(
      TRACE,
      base64(TRACE).replaceAll("=", "\\u003d"),
    );
    const folder = project({ 1: gzipSync(jsonLines(otlpOf([first]), ...filler)), 2: last });
    const runs = await runsAt([folder]);
    expect(runs).toHaveLength(101);
    expect(runs.map(toolsOf).at(-1)).toEqual(["a", "b"]);

    const streamed = readRuns([project({ 1: `${jsonLines(...filler)}{"cut` })]);
    expect((await streamed.next()).value.id).toBe(idOf(1).repeat(2));
    await streamed.return(undefined);
  });
});

describe("transcripts", () => {
  const call = (name: string, id = "c0", written = "{}") => ({ id, function: { name, arguments: written } });
  const asks = (...tool_calls: object[]) => ({ role: "assistant", content: null, tool_calls });
  const answer = (content: unknown, tool_call_id = "c0") => ({ role: "tool", tool_call_id, content });
  const read = async (...messages: object[]) => (await runsIn(jsonLines({ id: 7, reward: 1, messages })))[0];

  test("messages become steps, and one message's calls overlap", async () => {
    const run = await read(
      { role: "system", content: "Be kind" },
      { role: "user", content: [{ type: "text", text: "Hi" }, { type: "image_url" }] },
      asks(call("a", "c0", '{"n":1}'), call("b", "c1", '{"n":')),
      answer("Error: no", "c1"),
      answer([{ type: "text", text: '{"n":2}' }]),
      { role: "assistant", content: "Done", usage: { prompt_tokens: 9, completion_tokens: 2 } },
    );
    expect(storyOf(run)).toEqual(["user: Hi", "model", "a(", "b(", ")b", ")a", "model", "reply: Done"]);
    expect(run).toMatchObject({ id: "7", metadata: { reward: 1 }, gaps: [] });
    expect(run.steps[6]).toMatchObject({ call: { inputTokens: 9, outputTokens: 2 } });
    expect(run.toolCalls).toEqual([
      { tool: "a", args: { n: 1 }, result: '{"n":2}', ok: true, done: true },
      { tool: "b", args: undefined, result: "Error: no", ok: true, done: true },
    ]);
  });

  test("a reused id belongs to the latest call, and an unanswered call is not done", async () => {
    const { toolCalls } = await read(asks(call("a")), asks(call("b"), call("c")), answer("1"), answer("2"));
    expect(toolCalls.map(({ result, ok, done }) => [result, ok, done])).toEqual([
      [undefined, false, false],
      ["1", true, true],
      ["2", true, true],
    ]);
  });

  test("a result of a call that is not there is a gap", async () => {
    expect((await read(answer("1"))).gaps).toMatchObject([{ missing: "tools" }]);
  });
});

describe("bad input", () => {
  const good = jsonLines({ messages: [{ role: "user", content: "é" }] });
  const deep = `${'{"arrayValue":{"values":['.repeat(5000)}${"]}}".repeat(5000)}`;
  test.each<[string | Buffer, string]>([
    ["", "file: holds no trace: it has no spans and no messages"],
    ['{"resourceSpans":[]}', "file: holds no trace"],
    ["Dear diary", "file:1: holds no trace: it is not OTLP"],
    [`${good}${good.slice(0, 20)}`, "file:2: the JSON is cut off"],
    [`${good}{"id":1\n${good}`, "file:2: the JSON is cut off"],
    [`${good}{"id" 1}\n${good}`, "file:2: the JSON is malformed"],
    [`oops\n${good}`, "file:1: this line is not JSON"],
    [`${good}{"mesages":[]}`, "file:2: this JSON is not OTLP"],
    [json(otlp, null, 1).replace('"kind"', "kind"), "file:11: the JSON is malformed"],
    [`${python}\n${python.slice(0, 200)}`, "the JSON is cut off (it began on line"],
    [`${python}\n${python.slice(0, 30)}`, "the JSON is cut off"],
    [`${printed}${printed.slice(0, 60)}`, "the JSON is cut off"],
    [`${python}\nno line feed${python}`, "this line is not JSON"],
    [
      json(otlp).replace(`"${START}000"`, '"noon"'),
      'file:1: startTimeUnixNano should be a time, but is "noon"',
    ],
    [json(otlp).replace('{"intValue":1}', deep), "nests more than 100 levels"],
    ['{"messages":[{"role":"human"}]}', "file:1: messages[0]: role should be"],
    ['{"messages":[{"role":"assistant","content":[{"type":"tool_use"}]}]}', "not OpenAI's chat format"],
    [Buffer.from(good + good, "latin1"), "file:1: this line is cut off inside a character, or is not UTF-8"],
    [Buffer.from(`\uFEFF${good}`, "utf16le"), "Save the file as UTF-8"],
    [gzipSync(good).subarray(0, 30), "the gzip data is damaged or cut off"],
    [protobuf.subarray(0, 200), "protobuf is damaged or cut off"],
    [Buffer.concat([framed, framed.subarray(0, 9)]), "the last protobuf message is cut off"],
    [
      Buffer.concat(Array(17).fill(gzipSync(Buffer.alloc(1 << 24, "x")))),
      "file:1: the line is larger than the limit of 256 MiB",
    ],
  ])("case %#", async (content, message) => {
    const failure = await runsIn(content).catch((error) => error);
    expect(failure).toBeInstanceOf(InputError);
    expect(failure.message).toContain(message);
  });
});

describe("fuzzing", () => {
  const seed = 20_270_102;
  const readsOrExplains = (content: string | Buffer) =>
    runsIn(content).then(
      () => {},
      (error) => {
        expect(error).toBeInstanceOf(InputError);
      },
    );

  test("damaged bytes give runs or an input error", async () => {
    const damage = fc.tuple(
      fc.constantFrom(...Object.values(CONTAINERS)),
      fc.nat(),
      fc.nat(8),
      fc.uint8Array({ maxLength: 4 }),
    );
    await fc.assert(
      fc.asyncProperty(damage, ([content, place, removed, added]) => {
        const bytes = Buffer.from(content);
        const at = place % bytes.length;
        return readsOrExplains(Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]));
      }),
      { seed, numRuns: 400 },
    );
  });

  test("any value in any field gives runs or an input error", async () => {
    const transcript = {
      id: 1,
      messages: [
        {
          role: "assistant",
          content: "a",
          usage: {},
          tool_calls: [{ id: "c", function: { name: "a", arguments: "{}" } }],
        },
        { role: "tool", tool_call_id: "c", content: [{ type: "text", text: "b" }] },
      ],
    };
    const documents = [
      json(otlp),
      python,
      CONTAINERS.Jaeger,
      CONTAINERS.Zipkin,
      json(transcript),
    ] as string[];
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...documents),
        fc.nat(40),
        fc.jsonValue(),
        (document, place, value) => {
          let count = 0;
          return readsOrExplains(json(JSON.parse(document, (_, old) => (count++ === place ? value : old))));
        },
      ),
      { seed, numRuns: 400 },
    );
  });

  test("any attributes, parents and times give a run whose calls begin in order and end once", () => {
    const role = fc.constantFrom<object>(
      ...["execute_tool", "chat", "invoke_agent"].map((name) => ({
        "gen_ai.operation.name": name,
        "gen_ai.tool.name": "a",
      })),
      ...["TOOL", "LLM", "AGENT"].flatMap((kind) => [
        { "openinference.span.kind": kind, "tool.name": "b" },
        { "mlflow.spanType": json(kind) },
        { "langsmith.span.kind": kind },
        { "traceloop.span.kind": kind.toLowerCase() },
      ]),
      { "ai.operationId": "ai.generateText.doGenerate" },
      { "mcp.method.name": "tools/call", "mcp.tool.name": "a" },
    );
    const field = fc.constantFrom(
      ..."role content parts type text id name messages kwargs args lc data tool_calls function".split(" "),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom("user", "tool", "text", "tool_call", "", 1, null),
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(field, tie("value"), { maxKeys: 4 }),
      ),
    }));
    const key = fc.constantFrom(
      ..."input.value output.value gen_ai.input.messages gen_ai.output.messages gen_ai.prompt gen_ai.completion.0.content gen_ai.tool.call.result gen_ai.tool.call.id mlflow.spanInputs traceloop.entity.input ai.prompt ai.response.toolCalls result.content.0 spanwarden.decision final_result gen_ai.usage.input_tokens".split(
        " ",
      ),
    );
    const sketch = fc.tuple(
      role,
      fc.dictionary(key, fc.oneof(value, value.map(json), fc.string())),
      fc.nat(9),
      fc.nat(6),
      fc.nat(30),
    );
    fc.assert(
      fc.property(fc.array(sketch, { maxLength: 8 }), (drawn) => {
        const spans = spansOf(
          ...drawn.map(([known, more, parent, start, tenths]) => ({
            attributes: { ...known, ...more },
            parentId: idOf(parent),
            at: [start, start + tenths / 10] as [number, number],
          })),
        );
        const { steps, toolCalls } = runFromSpans(TRACE, spans);
        const places = (type: string, call: number) =>
          steps.flatMap((step: any, at) => (step.type === type && step.call === call ? [at] : []));
        for (const call of toolCalls.keys()) {
          const [began, ended] = [places("call_began", call), places("call_ended", call)];
          expect([began.length, ended.length, began[0] < ended[0]]).toEqual([1, 1, true]);
          expect(places("call_began", call - 1)[0] ?? -1).toBeLessThan(began[0]);
        }
      }),
      { seed, numRuns: 1500 },
    );
  });

  test("what Node prints of plain data is read back", () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: "binary" }), (value) => {
        const plain = JSON.parse(json(value));
        expect(parseLiteral(inspect(plain, { depth: null }))).toEqual(plain);
      }),
      { seed, numRuns: 500 },
    );
  });
});

describe("inspect", () => {
  const find = tool("find", {}, { "tool.arguments": '{"id":7}', "tool.result": '{"note":"\\u001b[2J"}' });
  const files = {
    "t.json": json(otlpOf(spansOf(agent([model(tokens(30, 5)), find, tool("\x1b[2J")])))),
    "bad.jsonl": '{"messages":[',
  };

  test("prints JSON in which null means that the trace does not say", async () => {
    const { code, stdout } = await spanwarden(["inspect", "t.json", "--reporter", "json"], {
      cwd: project(files),
    });
    expect(code).toBe(0);
    expect(JSON.parse(stdout).runs).toMatchObject([
      {
        id: TRACE,
        spans: 4,
        modelCalls: 1,
        inputTokens: 30,
        outputTokens: 5,
        cost: null,
        usage: [{ inputTokens: 30, spanId: idOf(2) }],
        toolCalls: [
          { tool: "find", args: { id: 7 }, result: { note: "\x1b[2J" }, ok: true, spanId: idOf(3) },
          { args: null, result: null },
        ],
      },
    ]);
  });

  test("shows the span behind each call, and no escape sequence of the trace's", async () => {
    const { stdout } = await spanwarden(["inspect", "t.json"], { cwd: project(files) });
    expect(stdout).toContain(`model   30 in, 5 out  [10 ms, span ${idOf(2)} "chat"]`);
    expect(stdout).toContain(`call    #0 find {"id":7}  [10 ms, span ${idOf(3)} "find"]`);
    expect(stdout).not.toContain("\x1b");
  });

  test("exits with 2 and prints no half report on bad input", async () => {
    expect(
      await spanwarden(["inspect", "t.json", "bad.jsonl", "--reporter", "json"], { cwd: project(files) }),
    ).toEqual({
      code: 2,
      stdout: "",
      stderr: "bad.jsonl:1: the JSON is cut off\n",
    });
  });
});
