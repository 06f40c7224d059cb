import { relative } from "node:path";
import { Failure, orElse } from "../base/failure";
import { counted, safeLine, shellQuote } from "../base/text";
import { isTracked } from "../git/status";
import { leadsTo, worktreeRootsOf } from "../git/worktrees";
import { findRecordName, openRecord, type Catalog } from "../store/catalog";
import { callForSweep } from "../store/journal";
import { idOfName } from "../store/record";
import { removeCopies } from "../store/remove";
import { folderHolds, markForgotten } from "../store/vault";
import { isWithin, openWorkspace, shownPath, worktreeStores } from "../store/workspace";
import { purgeStaleRepositories } from "../sync/private-repository";
import {
  derivedId,
  historyNotice,
  keepMarkers,
  markerOf,
  markTravelledTurns,
  parseRef,
  purgeCommand,
  syncedRefs,
  type SyncedRef,
} from "../sync/refs";
import { readAutoSync, syncInBackground } from "../sync/triggers";
import { asLines } from "../system/process";
import { withTranscriptOf } from "../work/continue";
import { forgetAllTurns, forgetSteps } from "../work/expire";
import { findStep, readWork, readWorkAsStored, threadOf, type NamedStep, type Work } from "../work/read";
import type { Flags, Invocation, Outcome } from "./command";
import { confirm } from "./input";

export async function run({ world, flags, operands }: Invocation): Promise<Outcome> {
  if (flags.has("unrecorded") === operands.length > 0)
    throw new Failure("usage", "give either an ID or --unrecorded", { hint: "see `majordomus forget --help`" });
  const work = await readWork(openWorkspace(world));
  if (operands.length > 0) return forgetRecords(work, flags, operands);
  confirmOrRefuse(flags, [], "Remove all journals, and the snapshots that have no record, for good?");
  markTravelledTurns(work, work.threads);
  const gone = forgetAllTurns(work);
  const text = `forgot ${counted(gone.journals, "journal")} and ${counted(gone.snapshots, "snapshot")}\n`;
  return { json: gone, text, remarks: forgetSynced(work).remarks, isCommitted: true };
}

/** Removes every copy of the records for good, and the turns of their threads, which may repeat them. */
function forgetRecords(work: Work, flags: Flags, references: readonly string[]): Outcome {
  const { store, catalog } = work;
  // An interrupted `forget` leaves copies of a marked record.
  const everywhere: Catalog = { ...catalog, forgotten: new Set() };
  const named = references.map((each) => turnNamed(work, each) ?? findRecordName(everywhere, each, catalog.forgotten));
  const turns = named.filter((each) => typeof each !== "string");
  const names = new Set(named.filter((each) => typeof each === "string"));
  const records = Array.from(names, (name) => doomedRecord(everywhere, name, catalog.forgotten));
  const forgotten = [...records, ...turns.map(({ step }) => step)].map(({ id, branch }) => ({ id, branch }));
  const shown = forgotten.map(({ id }) => safeLine(id));
  confirmOrRefuse(flags, shown, `Remove ${counted(shown.length, "record")} for good?`);

  const ids = new Set(records.flatMap(({ id, twin }) => [id, twin ?? id]));
  const markers = records.flatMap(({ marker }) => marker ?? []);
  const steps = work.records.filter(({ entry }) => names.has(entry.name));
  const threads = [...steps.map((step) => threadOf(work, step)), ...turns.map(({ thread }) => thread)];
  keepMarkers(store, markers);
  // The turns go while the records still say which they are. The snapshots go after the mark, so that none comes back.
  markTravelledTurns(work, threads);
  forgetSteps(work, threads, new Set());
  // If this run is interrupted, the next write removes the snapshots.
  callForSweep(store);
  markForgotten(store, [...ids]);
  forgetSteps(readWorkAsStored({ ...work, store: { ...store, warn: () => undefined } }), [], ids);
  const removed = removeEverywhere(work, ids);
  for (const { branch } of steps.filter(({ kind }) => kind === "done"))
    store.warn(`that closed the work on ${branch}; \`majordomus done --branch ${shellQuote(branch)}\` closes it again`);
  const { remotes, remarks } = forgetSynced(work);
  const text = asLines(shown.map((id) => `forgot ${id}`));
  return { json: { forgotten, removed, remotes }, text, remarks, isCommitted: true };
}

/** Returns the paths of the copies, and warns of each place that may still hold the text. */
function removeEverywhere(work: Work, ids: ReadonlySet<string>): string[] {
  const { store, checkout } = work;
  const worktrees = worktreeStores(work);
  const removed = removeCopies(store, worktrees, ids);
  for (const file of removed) {
    const root = worktrees.find(({ local }) => isWithin(file, local))?.root;
    if (root !== undefined && isTracked({ ...checkout.git, cwd: root }, relative(root, file)))
      store.warn(`${shownPath(store, file)} was added to git, whose index and history still hold its text`);
  }
  for (const root of worktreeRootsOf(store.commonDir).filter((listed) => !leadsTo(listed, store.commonDir)))
    store.warn(`the worktree ${root} is not in its place; if it was moved, run this \`forget\` again from there`);
  return removed.map((file) => shownPath(store, file));
}

function turnNamed(work: Work, reference: string): NamedStep | undefined {
  // It may be a record that an interrupted `forget` has marked. If not, looking for one says what is wrong.
  const found = orElse(undefined, () => findStep(withTranscriptOf(work, reference), reference));
  return found?.step.kind === "turn" ? found : undefined;
}

function confirmOrRefuse(flags: Flags, lines: readonly string[], question: string): void {
  if (flags.has("yes") || confirm(lines, question)) return;
  throw new Failure("not_confirmed", "nothing was forgotten: it was not confirmed", { hint: "add --yes to go ahead" });
}

/** What follows `forget` where `sync` is used: its caches go, and the user is told what only they can remove. */
function forgetSynced({ world, store }: Work): { remotes: SyncedRef[]; remarks: string[] } {
  purgeStaleRepositories(store);
  const refs = syncedRefs(store);
  const remotes = refs.filter(({ ref }) => parseRef(ref)?.kind === "handovers");
  const auto = syncInBackground({ world, store }) ? readAutoSync(store) : undefined;
  const next = remotes.map(({ remote, url }) => {
    const sync = url === auto?.url ? "the automatic sync" : `\`majordomus sync ${shellQuote(remote)}\``;
    return `${sync} takes it off ${remote}, and tells your other machines to forget it too`;
  });
  // A background sync would meet a protected branch unseen.
  const branches = refs.filter(({ ref }) => parseRef(ref)?.isBranch);
  const ifProtected = branches.map((place) => `if ${place.ref} is protected there: ${purgeCommand(place)}`);
  return { remotes, remarks: [...new Set([...next, ...refs.flatMap(historyNotice), ...ifProtected])] };
}

/** `marker` tells the user's other machines. `twin` is the id of a copy that has lost its name, which goes too. */
function doomedRecord(
  catalog: Catalog,
  name: string,
  forgotten: ReadonlySet<string>,
): { id: string; branch: string | null; twin?: string; marker?: string } {
  const id = idOfName(name);
  const opened = openRecord(catalog, name);
  if (!opened) return { id, branch: null, marker: forgotten.has(id) ? undefined : markerOf(id) };
  const { branch } = opened.record.header;
  const twin = derivedId(opened.content, opened.content.bytes);
  if (opened.record.origin === "teammate") return { id, branch, twin };
  const isTwinHeld = catalog.folders.some((folder) => folderHolds(folder, `${twin}.md`));
  return { id, branch, twin: isTwinHeld ? twin : undefined, marker: markerOf(id, twin) };
}
