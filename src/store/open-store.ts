import type { Store } from "./store.ts";

export interface StoreLocation {
  /** The folder of the embedded store. */
  data: string;
}

export async function openStore({ data }: StoreLocation): Promise<Store> {
  return (await import("./sqlite.ts")).openSqliteStore(data);
}
