import { relative } from "node:path";
import { Failure, orElse } from "../base/failure";
import { counted, safeLine, shellQuote } from "../base/text";
import { isTracked } from "../git/status";
import { leadsTo, worktreeRootsOf } from "../git/worktrees";
import { findRecordName, openRecord, type Catalog } from "../store/catalog";
import { callForSweep } from "../store/journal";
import { idOfName, isClosing } from "../store/record";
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
import { forgetAllTurns, forgetSteps } from "../work/expire";
import { findStep, readWork, readWorkAsStored, threadOf, type NamedStep, type Work } from "../work/read";
import { workKnowing } from "../work/story";
import type { Flags, Invocation, Outcome } from "./command";
import { confirm } from "./input";

/** Removes every copy of the records for good, and the turns of their threads, which may repeat them. */
async function forgetRecords({ world, flags, operands: given }: Invocation): Promise<Outcome> {
  const workspace = await readWork(openWorkspace(world));
  const { store, checkout } = workspace;
  const worktrees = worktreeStores(workspace);
  const own = workspace.catalog;
  const turns = new Map(
    given.flatMap((reference) => turnNamed(workspace, reference).map((found) => [reference, found] as const)),
  );
  const references = given.filter((reference) => !turns.has(reference));
  // An interrupted `forget` leaves copies of a marked record.
  const everywhere: Catalog = { ...own, forgotten: new Set() };
  const names = [...new Set(references.map((reference) => findRecordName(everywhere, reference, own.forgotten)))];
  const records = names.map((name) => openRecord(everywhere, name)?.record);
  const forgotten = names.map((name, index) => ({ id: idOfName(name), branch: records[index]?.header.branch ?? null }));
  forgotten.push(...Array.from(turns.values(), ({ step }) => ({ id: step.id, branch: step.branch })));
  const ids = forgotten.map(({ id }) => safeLine(id));
  confirmOrRefuse(flags, ids, `Remove ${counted(ids.length, "record")} for good?`);

  const marks = names.map((name) => marksOf(everywhere, name, own.forgotten));
  const doomed = marks.flatMap((mark) => mark.ids);
  keepMarkers(
    store,
    marks.flatMap(({ marker }) => marker ?? []),
  );
  const steps = workspace.records.filter(({ entry }) => names.includes(entry.name));
  const threads = [
    ...steps.map((step) => threadOf(workspace, step)),
    ...Array.from(turns.values(), ({ thread }) => thread),
  ];
  // The turns go while the records still say which they are. The snapshots go after the mark, so that none comes back.
  markTravelledTurns(workspace, threads);
  forgetSteps(workspace, threads, new Set());
  // If this run is interrupted, the next write removes the snapshots.
  callForSweep(store);
  markForgotten(store, doomed);
  forgetSteps(readWorkAsStored({ ...workspace, store: { ...store, warn: () => undefined } }), [], new Set(doomed));
  const removed = removeCopies(store, worktrees, new Set(doomed));
  for (const file of removed) {
    const root = worktrees.find(({ local }) => isWithin(file, local))?.root;
    if (root !== undefined && isTracked({ ...checkout.git, cwd: root }, relative(root, file))) {
      world.warn(`${shownPath(store, file)} was added to git, whose index and history still hold its text`);
    }
  }
  for (const root of worktreeRootsOf(store.commonDir).filter((listed) => !leadsTo(listed, store.commonDir))) {
    world.warn(
      `the worktree ${root} is not in its place; if it was moved, run this \`forget\` again from where it is now`,
    );
  }
  const closed = records.flatMap((record) => (record && isClosing(record) ? record.header.branch : []));
  for (const branch of new Set(closed)) {
    world.warn(
      `that closed the work on ${branch}; \`majordomus done --branch ${shellQuote(branch)}\` keeps its last note from being offered again`,
    );
  }
  const { remotes, remarks } = forgetSynced(workspace);
  const json = { forgotten, removed: removed.map((file) => shownPath(store, file)), remotes };
  return { json, text: asLines(ids.map((id) => `forgot ${id}`)), remarks, isCommitted: true };
}

function turnNamed(work: Work, reference: string): NamedStep[] {
  // It may be a record that an interrupted `forget` has marked. If not, looking for one says what is wrong.
  const found = orElse(undefined, () => findStep(workKnowing(work, reference, {}), reference));
  return found?.step.kind === "turn" ? [found] : [];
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

/** The ids to forget here, and the marker for the user's other machines. Both cover a copy that has lost its name. */
function marksOf(catalog: Catalog, name: string, forgotten: ReadonlySet<string>): { ids: string[]; marker?: string } {
  const id = idOfName(name);
  const opened = openRecord(catalog, name);
  if (!opened) return { ids: [id], marker: forgotten.has(id) ? undefined : markerOf(id) };
  const twin = derivedId(opened.content, opened.content.bytes);
  if (opened.record.origin === "teammate") return { ids: [id, twin] };
  const isTwinHeld = catalog.folders.some((folder) => folderHolds(folder, `${twin}.md`));
  return { ids: isTwinHeld ? [id, twin] : [id], marker: markerOf(id, twin) };
}

export async function run(invocation: Invocation): Promise<Outcome> {
  const { world, flags, operands } = invocation;
  if (flags.has("unrecorded") === operands.length > 0) {
    const fault = operands.length > 0 ? "--unrecorded takes no ID" : "ID is missing";
    throw new Failure("usage", fault, { hint: "see `majordomus forget --help`" });
  }
  if (operands.length > 0) return forgetRecords(invocation);
  const work = await readWork(openWorkspace(world));
  confirmOrRefuse(flags, [], "Remove all journals, and the snapshots that have no record, for good?");
  markTravelledTurns(work, work.threads);
  const gone = forgetAllTurns(work);
  const text = `forgot ${counted(gone.journals, "journal")} and ${counted(gone.snapshots, "snapshot")}\n`;
  return { json: gone, text, remarks: forgetSynced(work).remarks, isCommitted: true };
}
