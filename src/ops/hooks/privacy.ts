import { withoutForbidden } from "../../activity/trim";
import { PROMPTS_ARE_KEPT } from "../../briefing/notices";
import { listActivity, markPromptsTold } from "../../store/activity-files";
import { readJournals, rewriteJournal } from "../../store/journals";
import type { HookRun } from "./run";

/** Once in a repository, unless `setup` has: at the first prompt that is kept, or the first hook after an upgrade. */
export function tellOfPrompts({
  workspace: { store },
  event,
  adapter,
  settings,
  isUnattended,
}: HookRun): string | undefined {
  if (!settings.keepsPrompts || !adapter.tellUser || event.isUnheard) return undefined;
  const isDue = event.kind === "prompt" ? Boolean(event.text) : listActivity(store, "sessions").length > 0;
  return isDue && !isUnattended() && markPromptsTold(store) ? `Majordomus: ${PROMPTS_ARE_KEPT}` : undefined;
}

/** An opt-out also takes out what this worktree kept before it. */
export function dropForbiddenText({ workspace: { store }, settings, before }: HookRun): void {
  if (settings.keepsPrompts) return;
  for (const journal of readJournals(store).filter(({ worktree }) => worktree === before.journal.worktree)) {
    const events = withoutForbidden(journal.events, settings);
    if (JSON.stringify(events) !== JSON.stringify(journal.events)) rewriteJournal(store, { ...journal, events });
  }
}
