import type { ResolvedSettings } from "../../settings/settings.ts";
import type { Guard } from "../guard.ts";

/** Not built yet. */
export async function attachTelemetry(_guard: Guard, _settings: ResolvedSettings): Promise<void> {}
