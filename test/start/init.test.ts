import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { project, spanwarden } from "../support/cli.ts";

const read = (...parts: string[]) => readFileSync(path.join(...parts), "utf8");

test("init writes a setup that passes, and that fails once the agent refunds too much", async () => {
  const cwd = path.join(project(), "new földer");
  expect((await spanwarden(["init", cwd])).code).toBe(0);
  expect(await spanwarden(["test"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 passed"),
  });

  const agent = path.join(cwd, "starter-agent.mjs");
  writeFileSync(agent, read(agent).replace("amount: order.total", "amount: order.total * 2"));
  const { code, stdout } = await spanwarden(["test"], { cwd });
  expect(stdout).toContain("Refund of 99.8 is more than the order's 49.9");
  expect(code).toBe(1);
});

test("each file names an editor schema that takes it and refuses a typo", async () => {
  const cwd = project();
  await spanwarden(["init"], { cwd });
  for (const [file, key] of [
    ["spanwarden.yaml", "command:"],
    ["rules.yaml", "require:"],
    ["scenarios/refund.yaml", "max_tool_repeats:"],
  ] as const) {
    const text = read(cwd, file);
    const schema = JSON.parse(read(cwd, path.dirname(file), /\$schema=(.*)/.exec(text)![1]!));
    const validate = new Ajv({ allowUnionTypes: true, validateFormats: false }).compile(schema);
    expect([validate(parse(text)), validate(parse(text.replace(key, `x${key}`)))], file).toEqual([
      true,
      false,
    ]);
  }
});

test("init keeps the user's files, and adds to .gitignore once", async () => {
  const cwd = project({ "rules.yaml": "# mine", ".gitignore": "dist\r\nlogs" });
  expect((await spanwarden(["init"], { cwd })).stdout).toMatch(/kept +rules.yaml/);
  await spanwarden(["init"], { cwd });
  expect(read(cwd, "rules.yaml")).toBe("# mine");
  expect(read(cwd, ".gitignore")).toBe("dist\r\nlogs\r\n.spanwarden/\r\n");
});

test("a project with settings gets schemas, but no starter scenario", async () => {
  const cwd = project({ "spanwarden.yaml": "# mine" });
  expect((await spanwarden(["init"], { cwd })).code).toBe(0);
  expect(read(cwd, "spanwarden.yaml")).toBe("# mine");
  expect(["spanwarden-schemas", "scenarios"].map((name) => existsSync(path.join(cwd, name)))).toEqual([
    true,
    false,
  ]);
});

test("a file in the way of a folder is named", async () => {
  const { code, stderr } = await spanwarden(["init"], { cwd: project({ scenarios: "a file" }) });
  expect([code, stderr]).toEqual([2, expect.stringContaining("scenarios")]);
});
