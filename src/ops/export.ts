import { Failure } from "../base/failure";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { readBranchTips } from "../git/branches";
import { DEFAULT_POLICY } from "../policy/policy";
import { idOfName } from "../record/name";
import { openRecord, readCatalog, type Catalog } from "../store/catalog";
import { findRecordName } from "../store/find";
import { serveRecord } from "../store/record-file";
import { threadFor } from "../threads/choose";
import { resolvedOf } from "../threads/resolve";
import { exportTooLarge, formatExport, MAX_EXPORT_BYTES, writeExportFiles } from "../transfer/export-file";
import { flawOf, type Item } from "../transfer/item";
import { checkForSecrets, type HeldBack } from "../transfer/secret-check";
import { identifyCaller } from "./caller";
import { warnOfLeftBehind, type LeftBehind } from "./left-behind";
import { gatherThreads } from "./threads/gather";
import { situationOf } from "./threads/situation";
import { secretsFailure } from "./transfer-failures";
import { openWorkspace, type Workspace } from "./workspace";

export interface ExportOptions {
  /** With none, the branch's newest record. */
  references: readonly string[];
  /** An absolute path. Without one nothing is written. */
  output: string | undefined;
  allowSecrets: boolean;
}

export interface Exported {
  exported: string[];
  left_behind: LeftBehind;
  file: Buffer;
}

export async function exportRecords(world: World, options: ExportOptions): Promise<Exported> {
  const workspace = openWorkspace(world);
  const catalog = readCatalog(workspace.store);
  const named = new Set(options.references.map((reference) => findRecordName(catalog, reference)));
  const items: Item[] = [];
  const heads: string[] = [];
  const branches = new Set<string>();
  const heldBack: HeldBack[] = [];
  let size = 0;
  for (const name of named.size > 0 ? named : [newestName(workspace, catalog)]) {
    const { item, path, head, branch } = readItem(catalog, name);
    size += item.bytes.length;
    if (size > MAX_EXPORT_BYTES) throw exportTooLarge();
    const found = options.allowSecrets ? undefined : await checkForSecrets(item, path);
    if (found) heldBack.push(found);
    items.push(item);
    heads.push(head);
    branches.add(branch);
  }
  if (heldBack.length > 0) throw secretsFailure(heldBack, "nothing was exported");

  const file = formatExport(items);
  warnOfBranches(workspace, branches, named.size === 0);
  // Before the file is there to be counted as a change.
  const leftBehind = warnOfLeftBehind(workspace, heads);
  if (options.output !== undefined) writeExportFiles(workspace.store, [{ path: options.output, content: file }]);
  return { exported: items.map(({ name }) => idOfName(name)), left_behind: leftBehind, file };
}

/** Only this repository's reflog knows of a rename, so elsewhere a record goes by the name in its header. */
function warnOfBranches({ world, checkout }: Workspace, branches: Iterable<string>, areOfThisBranch: boolean): void {
  const others = [...branches].filter((branch) => branch !== checkout.branch || branch === DETACHED);
  if (others.length === 0) return;
  const local = areOfThisBranch ? undefined : readBranchTips(checkout.git).local;
  for (const branch of others.filter((name) => !local?.has(name))) {
    const limit =
      branch === DETACHED
        ? "a record of a detached HEAD resolves in no other clone"
        : `a record written on ${branch} resolves in another clone only on a branch of that name`;
    world.warn(`${limit}; read it there with \`majordomus show ID\`, or write a new note on a branch and export that`);
  }
}

function newestName(workspace: Workspace, catalog: Catalog): string {
  const here = situationOf(gatherThreads(workspace, "reader", catalog), identifyCaller(workspace), DEFAULT_POLICY);
  const thread = threadFor({ ...here, followed: () => [] });
  if (thread) return resolvedOf(thread).entry.name;
  throw new Failure("not_found", `there is no record on ${here.branch} to export`, {
    hint: "write one with `majordomus handover`, or name one from `majordomus handover --list`",
  });
}

function readItem(catalog: Catalog, name: string): { item: Item; path: string; head: string; branch: string } {
  const refusal = (why: string): Failure =>
    new Failure("bad_export", `${name} cannot be exported: ${why}`, { hint: "`majordomus doctor` checks the store" });
  const record = openRecord(catalog, name)?.record;
  if (!record) throw refusal("it is not a readable record");
  const { summary, bytes } = serveRecord(catalog.store, record);
  const flaw = flawOf({ name, bytes });
  if (flaw !== undefined) throw refusal(flaw);
  return { item: { name, bytes }, path: summary.path, head: summary.head, branch: summary.branch };
}
