import { existsSync } from "node:fs";
import { parse } from "node:path";
import type { Caller } from "../base/conversation";
import { Failure } from "../base/failure";
import { counted, firstLines, safeLine } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { readBranchTips } from "../git/branches";
import { DEFAULT_POLICY } from "../policy/policy";
import { fileNames, openRecord, readCatalog, serveRecord, type Catalog } from "../store/catalog";
import { idOfName } from "../store/record";
import { openWorkspace, shownPath, worktreeStores, type Workspace } from "../store/workspace";
import { exportTooLarge, formatExport, formatExports, MAX_EXPORT_BYTES, writeExportFiles } from "../sync/export-file";
import { findSecrets, flawOf, secretsFailure, skipped, type HeldBack, type Item, type Skipped } from "../sync/items";
import { warnOfLeftBehind } from "../sync/report";
import { asLines } from "../system/process";
import { identifyCaller } from "../work/caller";
import { recordOfThread, recordToResolve } from "../work/choose";
import { findRecord, readWork, type Work } from "../work/read";
import { readBranchView } from "../work/view";
import { withFailures, type Invocation, type Outcome } from "./command";
import { outputPath } from "./input";

/** The records that are to leave, before the check for secrets. */
interface Selection {
  /** Each with the path of its file. */
  items: (Item & { path: string })[];
  skipped: Skipped[];
  /** The commits that the records were written at. */
  heads: string[];
}

export async function run({ world, cwd, flags, operands }: Invocation): Promise<Outcome> {
  const [given, isBackup] = [flags.text("output"), flags.has("all")];
  const usage = (message: string): Failure => new Failure("usage", message, { hint: "see `majordomus export --help`" });
  if (given === undefined) throw usage("--output is missing: name a file, or - for stdout");
  if (given === "-" && flags.has("json")) throw usage("--output - and --json do not go together");
  if (isBackup && operands.length > 0) throw usage("--all and an ID do not go together");
  const output = given === "-" ? undefined : outputPath(cwd, given);

  const workspace = openWorkspace(world);
  const { items, skipped, heads } = isBackup
    ? selectAll(world, readCatalog(workspace.store))
    : await selectNamed(workspace, operands);
  const files = isBackup ? formatExports(items) : [formatExport(items)];
  if (!flags.has("allow-secrets")) await refuseSecrets(items);
  if (output === undefined && files.length > 1) {
    throw new Failure("bad_export", `these records need ${files.length} export files, and stdout is one`, {
      hint: "name a file with --output; the others are put beside it",
    });
  }
  // Before the file is there to be counted as a change.
  const leftBehind = warnOfLeftBehind(workspace, heads, isBackup ? worktreeStores(workspace).slice(1) : []);
  const failures = skipped.length > 0 ? [leftOut(skipped)] : [];
  if (output === undefined) return withFailures("export", { json: {}, text: files[0] ?? "" }, failures);

  const parts = files.map((content, index) => ({ path: partPath(output, index), content }));
  writeExportFiles(workspace.store, parts);
  const exported = items.map(({ name }) => idOfName(name));
  const json = { path: output, exported, left_behind: leftBehind };
  if (!isBackup) return { json, text: asLines(exported.map((id) => `exported ${safeLine(id)}`)), isCommitted: true };

  const next = partPath(output, files.length);
  if (existsSync(next)) world.warn(`${next} is no part of this backup`);
  const paths = parts.map(({ path }) => path);
  const text = asLines([`exported ${counted(exported.length, "record")} to:`, ...paths.map(safeLine)]);
  return withFailures("export", { json: { ...json, paths, skipped }, text, isCommitted: true }, failures);
}

/** With no reference, the branch's newest record. */
async function selectNamed(workspace: Workspace, references: readonly string[]): Promise<Selection> {
  const caller = identifyCaller(workspace);
  const work = await readWork(workspace, { caller });
  const { catalog } = work;
  const named = new Set(references.map((reference) => findRecord(work, reference).entry.name));
  const selection: Selection = { items: [], skipped: [], heads: [] };
  const branches = new Set<string>();
  let size = 0;
  for (const name of named.size > 0 ? named : [newestName(work, caller)]) {
    const refusal = (why: string): Failure =>
      new Failure("bad_export", `${name} cannot be exported: ${why}`, { hint: "`majordomus doctor` checks the store" });
    const record = openRecord(catalog, name)?.record;
    if (!record) throw refusal("it is not a readable record");
    const { summary, bytes } = serveRecord(catalog.store, record);
    const flaw = flawOf({ name, bytes });
    if (flaw !== undefined) throw refusal(flaw);
    size += bytes.length;
    if (size > MAX_EXPORT_BYTES) throw exportTooLarge();
    selection.items.push({ name, bytes, path: summary.path });
    selection.heads.push(summary.head);
    branches.add(summary.branch);
  }
  warnOfBranches(workspace, branches, named.size === 0);
  return selection;
}

/** Every record but the teammates', which an import would turn into one's own. */
function selectAll(world: World, catalog: Catalog): Selection {
  const selection: Selection = { items: [], skipped: [], heads: [] };
  let ofTeammates = 0;
  for (const name of [...fileNames(catalog)].reverse()) {
    if (catalog.forgotten.has(idOfName(name))) continue;
    const opened = openRecord(catalog, name);
    const flaw = opened ? flawOf({ name, bytes: opened.content.bytes }) : "it is not a readable record";
    if (opened?.record.origin === "teammate") ofTeammates++;
    else if (flaw !== undefined) selection.skipped.push(skipped(name, flaw));
    else if (opened) {
      selection.items.push({ name, bytes: opened.content.bytes, path: shownPath(catalog.store, opened.record.file) });
    }
  }
  // An empty backup must not take the place of a good one.
  if (selection.items.length === 0) {
    throw new Failure("not_found", "there is no record to export", { hint: "write one with `majordomus handover`" });
  }
  if (ofTeammates > 0) world.warn(`left out ${counted(ofTeammates, "record")} of teammates; \`sync --team\` has those`);
  return selection;
}

async function refuseSecrets(items: Selection["items"]): Promise<void> {
  const heldBack: HeldBack[] = [];
  for (const { name, path, bytes } of items) heldBack.push(...(await findSecrets(idOfName(name), [[path, bytes]])));
  if (heldBack.length > 0) throw secretsFailure(heldBack, "nothing was exported");
}

function leftOut(files: readonly Skipped[]): Failure {
  return new Failure("bad_export", `left out ${counted(files.length, "file")}; the others are exported`, {
    causes: firstLines(files.map(({ name, why }) => `skipped ${name}: ${why}`)),
    hint: "`majordomus doctor` checks the store",
  });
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

function newestName(work: Work, caller: Caller): string {
  const here = readBranchView(work, caller, DEFAULT_POLICY);
  const thread = recordToResolve(here, false)?.thread;
  const record = thread && recordOfThread(thread);
  if (record) return record.entry.name;
  throw new Failure("not_found", `there is no record on ${here.branch} to export`, {
    hint: "write one with `majordomus handover`, or name one from `majordomus handover --list`",
  });
}

/** `backup.json`, then `backup-2.json`, so that `backup*.json` names them all. */
function partPath(first: string, index: number): string {
  const { ext } = parse(first);
  return index === 0 ? first : `${first.slice(0, first.length - ext.length)}-${index + 1}${ext}`;
}
