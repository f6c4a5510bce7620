import { messageOf } from "../../run/values.ts";
import type { ResolvedSettings } from "../../settings/settings.ts";
import { VERSION } from "../../settings/version.ts";
import { openTelemetry } from "../../telemetry/telemetry.ts";
import type { Guard } from "../guard.ts";

/** Reports what this process appends, and the root span of each run that it ends. */
export async function attachTelemetry(guard: Guard, settings: ResolvedSettings): Promise<void> {
  const telemetry = await openTelemetry(VERSION);
  if (!telemetry) return;
  const [{ EntryReport }, { endsRun, rootSpan }] = await Promise.all([
    import("./telemetry-entry.ts"),
    import("./telemetry-root.ts"),
  ]);
  const shareContent = settings.guard.share_content ?? false;
  const roots = new Set<Promise<unknown>>();

  guard.journal.observers.add((state, entry) => {
    new EntryReport(telemetry, state, entry.at, shareContent).send(entry.events);
    if (!endsRun(state, entry)) return;
    const root = rootSpan(guard.operator, state.id, shareContent)
      .then((span) => telemetry.span(span))
      .catch((error) => process.emitWarning(`Spanwarden could not trace a run's end: ${messageOf(error)}`))
      .finally(() => roots.delete(root));
    roots.add(root);
  });
  guard.closers.push(async () => {
    await Promise.all(roots);
    await telemetry.close();
  });
}
