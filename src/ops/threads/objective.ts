import type { NamedThread } from "../../base/results";
import { shorten } from "../../base/text";
import { objectiveName, sectionText } from "../../briefing/key-sections";
import { firstLine } from "../../note/sections";
import type { Policy } from "../../policy/policy";
import { maskLikelySecrets } from "../../secrets/likely";
import type { RecordEntry } from "../../store/record-list";
import type { Thread } from "../../threads/group";
import { noteOf, type Gathered } from "./gather";

const MAX_OBJECTIVE_BYTES = 200;

/** A finished thread's newest record is no note. */
export function newestNote({ records, newest }: Thread): RecordEntry {
  return records.findLast(({ filing }) => !filing.ends) ?? newest;
}

/** In one short line, with likely secrets masked. */
export function objectiveLine(note: string, policy: Policy): string {
  return shorten(maskLikelySecrets(firstLine(objectiveOf(note, policy) || note)), MAX_OBJECTIVE_BYTES);
}

/** A thread is shown by its newest Objective. */
export function nameThread(gathered: Gathered, thread: Thread, policy: Policy): NamedThread {
  return { thread: thread.id, objective: objectiveLine(noteOf(gathered, newestNote(thread)), policy) };
}

/** A test for notes with the Objective of this one, apart from case, spacing and emphasis. */
export function sameObjectiveTest(note: string, policy: Policy): (other: string) => boolean {
  const keyOf = (whole: string): string =>
    objectiveOf(whole, policy)
      .normalize()
      .toLowerCase()
      .replace(/[\s*_`~]+|\.\s*$/g, "");
  const opening = openingOf(note);
  const isOpeningIt = opening !== "" && sectionText(opening, objectiveName(policy), policy) !== "";
  return (other) =>
    (isOpeningIt && openingOf(other) === opening) || (keyOf(note) !== "" && keyOf(other) === keyOf(note));
}

/** Empty when the note has none. It mostly stands first, and then the rest need not be parsed. */
export function objectiveOf(note: string, policy: Policy): string {
  const textIn = (text: string): string => sectionText(text, objectiveName(policy), policy);
  return textIn(openingOf(note)) || textIn(note);
}

/** A short first section with no code in it, perhaps under a title. */
function openingOf(note: string): string {
  const [opening = ""] = /^(?:# .*\n+)?(#{1,3} ).*\n[^]*?\n(?=\1)/.exec(note.slice(0, 1000)) ?? [];
  return /```|~~~|<!--/.test(opening) ? "" : opening;
}
