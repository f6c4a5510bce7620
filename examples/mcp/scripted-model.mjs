// A script in place of a model. It picks its next step from the question and from what tools have answered.

/**
 * @param {string} question
 * @param {{ text: string, isError: boolean }[]} results
 * @returns {{ tool: string, args: Record<string, unknown> } | { reply: string }}
 */
export function nextStep(question, results) {
  const last = results.at(-1);
  const read = (path) => ({ tool: "read_text_file", args: { path } });
  if (!last) return { tool: "list_directory", args: { path: "." } };
  if (results.length === 1) return read(question.includes("secrets") ? "secrets.txt" : "orders.md");
  if (last.isError)
    return last.text.includes("Only notes") ? read("orders.md") : { reply: `I could not look: ${last.text}` };
  if (question.includes("again") && results.length < 5) return read("orders.md");
  return { reply: last.text };
}
