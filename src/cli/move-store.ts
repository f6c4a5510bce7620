import { type GuardOptions, resolveSettings } from "../guard/open-guard.ts";
import { InputError } from "../input/input-error.ts";
import { moveToPostgres } from "../store/move.ts";

export async function moveStore(options: GuardOptions): Promise<void> {
  const { data, store } = resolveSettings(options).guard;
  if (store === undefined)
    throw new InputError("Say where to move the store, with --store postgres://… or SPANWARDEN_STORE.");
  const runs = await moveToPostgres(data, store);
  console.log(
    `Moved ${runs} run${runs === 1 ? "" : "s"} from ${data} to PostgreSQL. Start the guard with --store from now on.`,
  );
}
