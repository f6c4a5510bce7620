import { runnerImport } from "vite";
import { CLI, measureNode } from "../measure-command.mjs";
import { count, millisecondsFor, ms, times } from "../timing.mjs";

/**
 * `prepare(size)` sets a job of that size up, and gives the works to time on it, in order, by their labels.
 * `after`, if it is among them, tidies up.
 */
export async function tenfold(size, unit, prepare) {
  const taken = new Map();
  for (const each of [size, size * 10]) {
    const { after, ...works } = await prepare(each);
    for (const [label, work] of Object.entries(works))
      taken.set(label, [...(taken.get(label) ?? []), await millisecondsFor(work)]);
    await after?.();
  }
  console.log(`  ${count(size)} and ${count(size * 10)} ${unit}`);
  for (const [label, [usual, large]] of taken)
    console.log(
      `    ${label.padEnd(52)}${ms(usual).padStart(10)}${ms(large).padStart(11)}${times(large / usual).padStart(8)}`,
    );
}

/** A work that is one whole `spanwarden` process. */
export function command(line, options) {
  return () => measureNode([CLI, ...line.split(" ")], { runs: 1, ...options });
}

/** The tests' fake servers are TypeScript, and would have a test close them. */
export async function testSupport(name) {
  const noTests = {
    name: "no-tests",
    enforce: "pre",
    resolveId: (id) => (id === "vitest" ? "\0vitest" : undefined),
    load: (id) => (id === "\0vitest" ? "export const onTestFinished = () => {};" : undefined),
  };
  const file = `${import.meta.dirname}/../../test/support/${name}.ts`;
  return (
    await runnerImport(file, {
      plugins: [noTests],
      environments: { inline: { resolve: { noExternal: ["vitest"] } } },
    })
  ).module;
}
