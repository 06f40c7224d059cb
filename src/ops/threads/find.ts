import { Failure } from "../../base/failure";
import { shellQuote } from "../../base/text";
import { findRecordName } from "../../store/catalog";
import { idOfName, suffixOfId } from "../../store/record";
import type { RecordEntry } from "../../store/record-list";
import type { Thread } from "../../threads/group";
import { gatherTeammates, type Gathered } from "./gather";

/** The record that an ID names, among the user's own or else the teammates', which `among` then holds. */
export function findEntry(gathered: Gathered, reference: string): { among: Gathered; entry: RecordEntry } {
  const name = findRecordName(gathered.catalog, reference);
  const among = gathered.list.named(name) ? gathered : gatherTeammates(gathered);
  const entry = among.list.named(name);
  if (entry) return { among, entry };
  throw new Failure("not_found", `${reference} names a file that is not a readable record`, {
    hint: "`majordomus doctor` says what is wrong with it",
  });
}

/** The thread that the ID of any of its records names. It may be a teammate's. */
export function findAnyThread(gathered: Gathered, reference: string): { among: Gathered; thread: Thread } {
  // The record that it is named for may be forgotten, or on another machine.
  const named = gathered.threads.withId(reference);
  if (named) return { among: gathered, thread: named };
  const { among, entry } = findEntry(gathered, reference);
  const thread = among.threads.of(entry);
  if (thread) return { among, thread };
  throw new Failure("not_found", `${reference} is a record of another repository, and its commit is not here`, {
    hint: `\`majordomus show ${shellQuote(reference)}\` reads it, and \`majordomus import\` takes it in`,
  });
}

/** The same for one of the user's own. */
export function findThread(gathered: Gathered, reference: string): Thread {
  const { among, thread } = findAnyThread(gathered, reference);
  if (among === gathered) return thread;
  throw new Failure("not_found", `${reference} is a teammate's work, not yours`, {
    hint: `\`majordomus continue ${shortId(thread)}\` takes it over`,
  });
}

/** What names a thread in a command. */
export function shortId({ newest }: Thread): string {
  return shellQuote(suffixOfId(idOfName(newest.name)));
}
