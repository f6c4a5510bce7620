import type { ResolvedSettings } from "../../settings/settings.ts";
import type { Guard } from "../guard.ts";

/** Not built yet. */
export function attachWebhook(_guard: Guard, _settings: ResolvedSettings): void {}
