import { PROMPTS_ARE_KEPT } from "../../briefing/notices";
import { listActivity, markPromptsTold } from "../../store/activity-files";
import type { HookRun } from "./run";

/** Once in a repository, unless `setup` has: at the first prompt that is kept, or the first hook after an upgrade. */
export function tellOfPrompts({ workspace, event, adapter, settings, isUnattended }: HookRun): string | undefined {
  const { store } = workspace;
  if (!settings.keepsPrompts || !adapter.tellUser || event.isUnheard) return undefined;
  const isDue = event.kind === "prompt" ? Boolean(event.text) : listActivity(store, "sessions").length > 0;
  return isDue && !isUnattended() && markPromptsTold(store) ? `Majordomus: ${PROMPTS_ARE_KEPT}` : undefined;
}
