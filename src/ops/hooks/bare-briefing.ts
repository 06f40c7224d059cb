// When git has used up a hook's time, the note and the journals are still there to be read.
import { wordsOf } from "../../activity/words";
import type { UnrecordedWork } from "../../activity/work";
import { errorMessage } from "../../base/errors";
import { byteLength } from "../../base/text";
import { uncheckedNoteText, unrecordedText } from "../../briefing/unrecorded";
import { isClosing } from "../../record/stored";
import { maskLikelySecrets } from "../../secrets/likely";
import { listRecords } from "../../store/record-list";
import { serveRecord } from "../../store/record-file";
import { isAfter } from "../unrecorded/covers";
import { allowedWords } from "../unrecorded/lead";
import { namedWork } from "../unrecorded/named-work";
import type { HookRun } from "./run";
import { readActivities } from "../unrecorded/find";

export interface HookBriefing {
  text: (budget: number) => string;
  /** The id of the record that it leads with. */
  about: string | undefined;
  works: UnrecordedWork[];
}

export function briefWithoutGit(
  { workspace, catalog, policy, before, settings }: HookRun,
  cause: unknown,
): HookBriefing {
  const { world, store, checkout } = workspace;
  const list = listRecords(catalog, "reader");
  const entries = list.entries.filter(({ filing }) => filing.branch === checkout.branch && !filing.mayBeCopied);
  const entry = entries.findLast(({ filing }) => filing.conversation === before.key) ?? entries.at(-1);
  const newest = entry && list.open(entry);
  const note =
    newest && !isClosing(newest)
      ? { id: newest.id, text: maskLikelySecrets(serveRecord(store, newest).note) }
      : undefined;
  const all = readActivities(workspace);
  const works = all
    .filter(
      ({ journal, key, mayHaveWork }) =>
        journal.worktree === before.journal.worktree && key !== before.key && mayHaveWork,
    )
    .filter(({ ending, seen }) => ending !== "done" && !(newest && isAfter(newest, seen)))
    .slice(0, 1)
    .map((activity) =>
      namedWork(
        activity,
        wordsOf(activity, [], all, () => undefined),
        checkout,
      ),
    );
  const text = (budget: number): string => {
    const lead = unrecordedText(allowedWords(workspace, policy, works, settings.keepsPrompts), world.now(), budget / 2);
    return lead + uncheckedNoteText(errorMessage(cause), note, budget - byteLength(lead));
  };
  return { text, about: note?.id, works: [] };
}
