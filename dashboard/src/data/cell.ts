import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can follow. */
export class Cell<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get = (): Value => this.#value;

  set = (value: Value): void => {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  };

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };
}

export function useCell<Value>(cell: Cell<Value>): Value {
  return useSyncExternalStore(cell.subscribe, cell.get);
}

/** Text that outlasts the page. Where the browser refuses storage, it lasts until a reload. */
export function storedCell(name: string): Cell<string> {
  const key = `spanwarden.${name}`;
  const cell = new Cell("");
  const ifAllowed = (work: () => void): void => {
    try {
      work();
    } catch {}
  };
  const load = (): void => ifAllowed(() => cell.set(localStorage.getItem(key) ?? ""));
  load();
  addEventListener("storage", load);
  cell.subscribe(() =>
    ifAllowed(() => (cell.get() ? localStorage.setItem(key, cell.get()) : localStorage.removeItem(key))),
  );
  return cell;
}
