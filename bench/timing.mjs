export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export async function millisecondsFor(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function repeat(turns, work) {
  for (let turn = 0; turn < turns; turn++) await work(turn);
}

/** Mean milliseconds for each contestant, in the median round. They take turns, so noise hits all alike. */
export async function race(contestants, { rounds = 9, repeats = 100 } = {}) {
  const samples = Object.fromEntries(Object.keys(contestants).map((name) => [name, []]));
  // The first two rounds warm up.
  for (let round = -2; round < rounds; round++) {
    for (const [name, work] of Object.entries(contestants)) {
      const total = await millisecondsFor(() => repeat(repeats, work));
      if (round >= 0) samples[name].push(total / repeats);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

export const ms = (value) => `${value < 100 ? value.toPrecision(3) : count(Math.round(value))} ms`;
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
export const count = (number) => number.toLocaleString("en-US");
