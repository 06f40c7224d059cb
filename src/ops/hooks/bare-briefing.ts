// When git has used up a hook's time, the note and the journals are still there to be read.
import type { Activity } from "../../activity/fold";
import { wordsOf } from "../../activity/words";
import type { UnrecordedWork } from "../../activity/work";
import { errorMessage } from "../../base/errors";
import { byteLength } from "../../base/text";
import { uncheckedNoteText, unrecordedText } from "../../briefing/unrecorded";
import { maskLikelySecrets } from "../../secrets/likely";
import { serveRecord, type Catalog } from "../../store/catalog";
import { isClosing } from "../../store/record";
import { listRecords } from "../../store/record-list";
import { isAfter } from "../unrecorded/covers";
import { saidWork } from "../unrecorded/find";
import { allowedWords } from "../unrecorded/lead";
import type { HookRun } from "./run";

export interface HookBriefing {
  text: (budget: number) => string;
  /** The id of the record that it leads with. */
  about: string | undefined;
  works: UnrecordedWork[];
}

export function briefWithoutGit(
  { workspace, policy, before, settings }: HookRun,
  catalog: Catalog,
  all: readonly Activity[],
  cause: unknown,
): HookBriefing {
  const { world, store, checkout } = workspace;
  const list = listRecords(catalog, "reader");
  const entries = list.entries.filter(({ filing }) => filing.branch === checkout.branch && !filing.mayBeCopied);
  const entry = entries.findLast(({ filing }) => filing.conversation === before.key) ?? entries.at(-1);
  const newest = entry && list.open(entry);
  const open = newest && !isClosing(newest) ? newest : undefined;
  const note = open && { id: open.id, text: maskLikelySecrets(serveRecord(store, open).note) };
  const last = all
    .filter(({ journal, key }) => journal.worktree === before.journal.worktree && key !== before.key)
    .find(({ mayHaveWork, ending, seen }) => mayHaveWork && ending !== "done" && !(newest && isAfter(newest, seen)));
  const words = last && wordsOf(last, [], all, () => undefined);
  const named = [...new Set(last?.tools.flatMap(({ paths }) => paths))].sort();
  const files = named.map((path) => ({ path, change: "edited", to: null, isUnsure: false }));
  const works = words ? [{ ...saidWork(last, words, checkout), files }] : [];
  const text = (budget: number): string => {
    const lead = unrecordedText(allowedWords(workspace, policy, works, settings.keepsPrompts), world.now(), budget / 2);
    return lead + uncheckedNoteText(errorMessage(cause), note, budget - byteLength(lead));
  };
  return { text, about: note?.id, works: [] };
}
