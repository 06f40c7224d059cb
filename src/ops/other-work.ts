import { DAY } from "../base/time";
import { objectiveName, sectionText } from "../briefing/key-sections";
import type { Policy } from "../policy/policy";
import { isClosing, type StoredRecord } from "../record/stored";
import { isRecordName, namesOfBranches, stampOfTime } from "../record/name";
import { fileNames, type Catalog } from "../store/catalog";
import { namesNotOpeningWith } from "../store/openings";
import { readNote } from "../store/record-file";
import { folderHolds } from "../store/record-folders";
import { viewBranch, type BranchView } from "./branch-view";
import type { Workspace } from "./workspace";

const MOST = 3;
const WITHIN = 2 * DAY;
const MAX_SEARCHED = 30;
const MAX_SEARCHED_CHARACTERS = 4 * 1024 * 1024;

/** The newest recent note of each objective other than that of `newest`: two agents may share a checkout. */
export function findOtherWork(
  workspace: Workspace,
  view: BranchView,
  policy: Policy,
  newest: { id: string; note: string },
): StoredRecord[] {
  const since = workspace.world.now() - WITHIN;
  const recent = recentNames(view, since).filter((name) => name !== `${newest.id}.md`);
  if (recent.length === 0) return [];

  const objectives = new Set<string>();
  const openings: string[] = [];
  const isNewObjective = (note: string): boolean => {
    if (openings.some((opening) => note.startsWith(opening))) return false;
    const text = sectionText(note, objectiveName(policy), policy);
    const end = note.indexOf(text) + text.length;
    const nextHeading = /^\s*#+ .*\n/.exec(note.slice(end, end + 200));
    if (text !== "" && end >= text.length && nextHeading) openings.push(note.slice(0, end) + nextHeading[0]);
    return objectives.size < objectives.add(text.toLowerCase().replace(/\s+/g, " ").replace(/\.$/, "")).size;
  };
  isNewObjective(newest.note);

  // Most notes begin as the newest does, up to the heading after the objective. Those need no parsing at all.
  const [opening] = openings;
  const unlike = opening === undefined ? recent : namesNotOpeningWith(view.catalog, recent, opening);
  if (unlike.length === 0) return [];

  let characters = 0;
  const found: StoredRecord[] = [];
  for (const record of viewBranch(workspace, view.branch, narrowed(view.catalog, unlike)).eligible()) {
    if (isClosing(record) || view.lineage.kinship(record) === "earlier" || characters > MAX_SEARCHED_CHARACTERS) break;
    if (record.createdAt < since) continue;
    const note = readNote(record);
    characters += note.length;
    if (isNewObjective(note) && found.push(record) === MOST) break;
  }
  return found;
}

/** The newest files that, by their names, could be the branch's records since then. A stamp is never before its time. */
function recentNames({ catalog, lineage }: BranchView, since: number): string[] {
  const [couldBeOfBranch, oldest] = [namesOfBranches(lineage.names), stampOfTime(Math.max(0, since))];
  const names: string[] = [];
  for (const name of fileNames({ folders: catalog.folders.filter(({ origin }) => origin !== "teammate") })) {
    if (name < oldest) break;
    if ((couldBeOfBranch(name) || !isRecordName(name)) && names.push(name) === MAX_SEARCHED) break;
  }
  return names;
}

function narrowed(catalog: Catalog, names: readonly string[]): Catalog {
  const sorted = names.toSorted();
  const folders = catalog.folders.map((folder) => ({
    ...folder,
    names: sorted.filter((name) => folderHolds(folder, name)),
  }));
  return { ...catalog, folders };
}
