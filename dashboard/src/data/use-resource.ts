import { useEffect, useEffectEvent, useState } from "react";
import type { LiveMessage } from "../../../src/server/live.ts";
import { get } from "./api.ts";
import { listeners } from "./live.ts";

const LEAST_REST_MS = 200;
/** A view rests this many times as long as it took, which bounds its share of a busy guard's time. */
const REST_FACTOR = 4;
const MOST_REST_MS = 5000;
const RETRY_MS = 3000;

export interface Resource<Data> {
  data?: Data | undefined;
  error?: string | undefined;
}

export type Concerns = (message: LiveMessage) => boolean;

export const anyRun: Concerns = ({ type }) => type === "entry";

export function thisRun(id: string): Concerns {
  return (message) => message.type === "entry" && message.runId === id;
}

/** An answer of the API, asked for again whenever the feed has news that concerns it. */
export function useResource<Data>(path: string, concerns: Concerns): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { path: string }>();
  const isConcerned = useEffectEvent(concerns);
  useEffect(() => {
    let [stale, busy, gone] = [false, false, false];
    const refresh = async (): Promise<void> => {
      stale = true;
      if (busy) return;
      busy = true;
      while (stale && !gone) {
        stale = false;
        const began = performance.now();
        const news: Resource<Data> = await get<Data>(path).then(
          (data) => ({ data }),
          (error: Error) => ({ error: error.message }),
        );
        if (gone) return;
        setState((last) => ({ path, data: last?.path === path ? last.data : undefined, ...news }));
        if (news.error) stale = true;
        const rest = Math.min(
          MOST_REST_MS,
          Math.max(LEAST_REST_MS, (performance.now() - began) * REST_FACTOR),
        );
        await new Promise((resolve) => setTimeout(resolve, news.error ? RETRY_MS : rest));
      }
      busy = false;
    };
    const listener = (message?: LiveMessage): void => {
      if (!message || isConcerned(message)) void refresh();
    };
    listeners.add(listener);
    listener();
    return () => {
      gone = true;
      listeners.delete(listener);
    };
  }, [path]);
  return state?.path === path ? state : {};
}
