import type { NamedThread } from "../../base/results";
import { shorten } from "../../base/text";
import { headline, objectiveName, sectionText } from "../../briefing/key-sections";
import type { Policy } from "../../policy/policy";
import type { RecordEntry } from "../../record/entry";
import { maskLikelySecrets } from "../../secrets/likely";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "./gather";

const MAX_OBJECTIVE_BYTES = 200;

/** A finished thread's newest record is no note. */
export function newestNote({ records, newest }: Thread): RecordEntry {
  return records.findLast(({ filing }) => !filing.ends) ?? newest;
}

/** In one short line, with likely secrets masked. */
export function objectiveLine(note: string, policy: Policy): string {
  return shorten(maskLikelySecrets(headline(note, objectiveName(policy), policy)), MAX_OBJECTIVE_BYTES);
}

/** A thread is shown by its newest Objective. */
export function nameThread(gathered: Gathered, thread: Thread, policy: Policy): NamedThread {
  return { thread: thread.id, objective: objectiveLine(noteOf(gathered, newestNote(thread)), policy) };
}

/** A test for notes with the Objective of this one, apart from case, spacing and emphasis. */
export function sameObjectiveTest(note: string, policy: Policy): (other: string) => boolean {
  const textOf = (whole: string): string => sectionText(whole, objectiveName(policy), policy);
  const keyOf = (text: string): string =>
    text
      .normalize()
      .toLowerCase()
      .replace(/[\s*_`~]+|\.\s*$/g, "");
  const text = textOf(note);
  // Most notes of a thread begin alike, up to the heading after the Objective. Those need no parsing.
  const end = note.indexOf(text) + text.length;
  const nextHeading = text !== "" && end >= text.length ? /^\s*#+ .*\n/.exec(note.slice(end, end + 200)) : null;
  const opening = nextHeading && note.slice(0, end) + nextHeading[0];
  return (other) =>
    (opening !== null && other.startsWith(opening)) || (text !== "" && keyOf(textOf(other)) === keyOf(text));
}
