import type { Store } from "./store.ts";

export interface StoreLocation {
  /** The folder of the embedded store. */
  data: string;
  /** A postgres:// address, which takes the embedded store's place. */
  store?: string | undefined;
}

export async function openStore({ data, store }: StoreLocation): Promise<Store> {
  if (store !== undefined) return (await import("./postgres.ts")).openPostgresStore(store);
  return (await import("./sqlite.ts")).openSqliteStore(data);
}
