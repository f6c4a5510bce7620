import { expect, test } from "vitest";
import { Catalog } from "../../src/adapters/mcp/catalog.ts";
import { Message } from "../../src/adapters/mcp/message.ts";

test.each([
  ["is followed in the newer revision", "complete", undefined, ["first", "second"]],
  ["is followed only once", "complete", "", ["first", "second"]],
  ["ends the list in older ones", undefined, undefined, ["first"]],
])("an empty cursor %s", async (_name, resultType, last, names) => {
  const askAside = async (_method: string, { cursor }: any) => {
    const [name, nextCursor] = cursor === undefined ? ["first", ""] : ["second", last];
    return Message.of({ result: { resultType, tools: [{ name }], nextCursor } });
  };
  const catalog = new Catalog({ askAside } as any, () => {});
  await catalog.load();
  expect([...catalog.tools.keys()]).toEqual(names);
});
