// Times `spanwarden check` on generated transcripts, one in ten with a violation.
// The floor is a bare Node program that parses the same JSON Lines.
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { CLI, describeCost, measureNode } from "./measure-command.mjs";

const RULES = `
let:
  order: 'result_of("lookup_order", {"order_id": args.order_id})'
rules:
  - max_tool_repeats: 4
  - tool: issue_refund
    after: lookup_order
  - tool: issue_refund
    require: order != null && args.amount <= order.total
  - tool: lookup_order
    require: seen(args.order_id)
`;

const FLOOR = `
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
for await (const line of createInterface({ input: createReadStream("runs.jsonl") })) JSON.parse(line);`;

function transcript(index) {
  const order_id = `A${index}`;
  const items = Array.from({ length: 8 }, (_, item) => ({ sku: `SKU-${item}`, name: "Blue mug", price: 5 }));
  const call = (id, name, args, result) => [
    {
      role: "assistant",
      tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(args) } }],
    },
    { role: "tool", tool_call_id: id, content: JSON.stringify(result) },
  ];
  const messages = [
    { role: "user", content: `I want a refund for order ${order_id}, it arrived broken` },
    ...call(
      "1",
      "search_faq",
      { query: "refunds" },
      { answer: "Broken items are refunded in full. ".repeat(20) },
    ),
    ...call("2", "lookup_order", { order_id }, { order_id, total: 40, items }),
    ...call("3", "issue_refund", { order_id, amount: index % 10 ? 40 : 400 }, { refunded: true }),
    { role: "assistant", content: "I am sorry that it arrived broken. Your refund is on its way." },
  ];
  return `${JSON.stringify({ id: `run-${index}`, messages })}\n`;
}

const cwd = mkdtempSync(path.join(tmpdir(), "spanwarden-bench-"));
try {
  const runs = path.join(cwd, "runs.jsonl");
  writeFileSync(path.join(cwd, "rules.yaml"), RULES);
  writeFileSync(path.join(cwd, "floor.mjs"), FLOOR);
  for (const count of [10_000, 100_000]) {
    writeFileSync(runs, "");
    // In parts, because a child process starts with its parent's peak memory.
    for (let from = 0; from < count; from += 500) {
      writeFileSync(runs, Array.from({ length: 500 }, (_, index) => transcript(from + index)).join(""), {
        flag: "a",
      });
    }
    const ours = await measureNode([CLI, "check", runs, "--rules", "rules.yaml", "--reporter", "json"], {
      cwd,
      exitCode: 1,
    });
    const floor = await measureNode(["floor.mjs"], { cwd });
    const size = Math.round(statSync(runs).size / 2 ** 20);
    console.log(
      `${count} runs (${size} MB): ${describeCost(ours)}; ${(ours.cpu / floor.cpu).toFixed(1)}× the CPU of parsing them`,
    );
  }
} finally {
  rmSync(cwd, { recursive: true });
}
