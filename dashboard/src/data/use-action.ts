import { useState } from "react";

interface Action {
  busy: boolean;
  error: string | undefined;
  run: (work: () => Promise<unknown>) => void;
}

/** The state of a request that a person set off. */
export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const run: Action["run"] = (work) => {
    setBusy(true);
    setError(undefined);
    work()
      .catch((cause: Error) => setError(cause.message))
      .finally(() => setBusy(false));
  };
  return { busy, error, run };
}
