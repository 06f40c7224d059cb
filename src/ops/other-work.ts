import { DAY } from "../base/time";
import { objectiveName, sectionText } from "../briefing/key-sections";
import type { Policy } from "../policy/policy";
import { isClosing, type HeldRecord } from "../record/held";
import { isRecordName, namesOfBranches, stampOfTime } from "../record/name";
import { fileNames, type Catalog } from "../store/catalog";
import { readNote } from "../store/record-file";
import { shelfHolds } from "../store/shelves";
import { skimRecords } from "../store/skim";
import { viewBranch, type BranchView } from "./branch-view";
import type { Workspace } from "./workspace";

const MOST = 3;
const WITHIN = 2 * DAY;
const MAX_SEARCHED = 100;
const MAX_SEARCHED_BYTES = 4 * 1024 * 1024;

/** The newest recent note of each objective other than that of `newest`: two agents may share a checkout. */
export function findOtherWork(
  workspace: Workspace,
  view: BranchView,
  policy: Policy,
  newest: { id: string; note: string },
): HeldRecord[] {
  const since = workspace.world.now() - WITHIN;
  const recent = recentNames(view, since).filter((name) => name !== `${newest.id}.md`);
  if (recent.length === 0) return [];

  const objectives = new Set<string>();
  const openings: Buffer[] = [];
  // Most notes begin as another did, up to the heading after the objective. Those need no parsing.
  const beginsAsKnown = (note: Buffer): boolean =>
    openings.some((opening) => opening.compare(note, 0, Math.min(opening.length, note.length)) === 0);
  const isNewObjective = (note: string): boolean => {
    const text = sectionText(note, objectiveName(policy), policy);
    const end = note.indexOf(text) + text.length;
    const nextHeading = /^\s*#+ .*\n/.exec(note.slice(end, end + 200));
    if (text !== "" && end >= text.length && nextHeading)
      openings.push(Buffer.from(note.slice(0, end) + nextHeading[0]));
    return objectives.size < objectives.add(text.toLowerCase().replace(/\s+/g, " ").replace(/\.$/, "")).size;
  };
  isNewObjective(newest.note);

  // Reading a header in full costs several times what skimming does, and most notes repeat the newest's objective.
  const unlike: string[] = [];
  let bytes = 0;
  for (const { name, note } of skimRecords(narrowed(view.catalog, recent))) {
    if (!beginsAsKnown(note)) unlike.push(name);
    if ((bytes += note.length) > MAX_SEARCHED_BYTES) break;
  }
  if (unlike.length === 0) return [];

  const found: HeldRecord[] = [];
  for (const record of viewBranch(workspace, view.branch, narrowed(view.catalog, unlike)).eligible()) {
    if (isClosing(record) || view.lineage.kinship(record) === "earlier" || record.createdAt < since) break;
    const note = readNote(record);
    if (!beginsAsKnown(Buffer.from(note)) && isNewObjective(note) && found.push(record) === MOST) break;
  }
  return found;
}

/** The newest files that, by their names, could be the branch's records since then. A stamp is never before its time. */
function recentNames({ catalog, lineage }: BranchView, since: number): string[] {
  const [couldBeOfBranch, oldest] = [namesOfBranches(lineage.names), stampOfTime(Math.max(0, since))];
  const own = catalog.shelves.filter(({ origin }) => origin !== "teammate");
  const shelves = own.map((shelf) => ({ ...shelf, names: shelf.names.filter((name) => name >= oldest) }));
  const names: string[] = [];
  for (const name of fileNames({ shelves })) {
    if ((couldBeOfBranch(name) || !isRecordName(name)) && names.push(name) === MAX_SEARCHED) break;
  }
  return names;
}

function narrowed(catalog: Catalog, names: readonly string[]): Catalog {
  const sorted = names.toSorted();
  const shelves = catalog.shelves.map((shelf) => ({
    ...shelf,
    names: sorted.filter((name) => shelfHolds(shelf, name)),
  }));
  return { ...catalog, shelves };
}
