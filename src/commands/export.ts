import { existsSync } from "node:fs";
import { parse } from "node:path";
import { Failure } from "../base/failure";
import { counted, firstLines, safeLine } from "../base/text";
import { fileNames, openRecord, readCatalog, type StoredRecord } from "../store/catalog";
import { checkedOutputFile } from "../store/output-file";
import { idOfName } from "../store/record";
import { openWorkspace, shownPath, worktreeStores, type Workspace } from "../store/workspace";
import { replaceFile, warnUnlessPrivate } from "../store/write-files";
import { EXPORT_FILE, exportTooLarge, formatExports } from "../sync/export-file";
import { findSecrets, flawOf, secretFailures, skipped, type HeldBack, type Item, type Skipped } from "../sync/items";
import { warnOfLeftBehind } from "../sync/left-behind";
import { asLines } from "../system/process";
import { identifyCaller } from "../work/caller";
import { recordOfThread, recordToResolve } from "../work/choose";
import { findRecord, readWork } from "../work/read";
import { readBranchView } from "../work/view";
import { withFailures, type Invocation, type Outcome } from "./command";
import { outputPath } from "./input";

export async function run({ world, cwd, flags, operands }: Invocation): Promise<Outcome> {
  const [given, isBackup] = [flags.text("output"), flags.has("all")];
  const usage = (message: string): Failure => new Failure("usage", message, { hint: "see `majordomus export --help`" });
  if (given === undefined) throw usage("--output is missing: name a file, or - for stdout");
  if (given === "-" && flags.has("json")) throw usage("--output - and --json do not go together");
  if (isBackup && operands.length > 0) throw usage("--all and an ID do not go together");
  const output = given === "-" ? undefined : outputPath(cwd, given);

  const workspace = openWorkspace(world);
  const { store } = workspace;
  const catalog = readCatalog(store);
  const names = isBackup ? fileNames(catalog).toReversed() : await namesOf(workspace, operands);
  const items: (Item & { record: StoredRecord })[] = [];
  const left: Skipped[] = [];
  let ofTeammates = 0;
  for (const name of names.filter((each) => !catalog.forgotten.has(idOfName(each)))) {
    const opened = openRecord(catalog, name);
    const flaw = opened ? flawOf({ name, bytes: opened.content.bytes }) : "it is not a readable record";
    // An import would turn a teammate's record into one's own.
    if (isBackup && opened?.record.origin === "teammate") ofTeammates++;
    else if (flaw !== undefined) left.push(skipped(name, flaw));
    else if (opened) items.push({ name, bytes: opened.content.bytes, record: opened.record });
  }
  const failures = left.length > 0 ? [leftOut(left, isBackup)] : [];
  if (!isBackup && failures[0]) throw failures[0];
  // An empty backup must not take the place of a good one.
  if (items.length === 0)
    throw new Failure("not_found", "there is no record to export", { hint: "write one with `majordomus handover`" });
  if (ofTeammates > 0) world.warn(`left out ${counted(ofTeammates, "record")} of teammates; \`sync --team\` has those`);

  const files = formatExports(items);
  if (!isBackup && files.length > 1) throw exportTooLarge();
  const heldBack: HeldBack[] = [];
  for (const { bytes, record } of flags.has("allow-secrets") ? [] : items)
    heldBack.push(...(await findSecrets(record.id, [[shownPath(store, record.worktreeFile ?? record.file), bytes]])));
  for (const failure of secretFailures(heldBack, "record", "nothing was exported")) throw failure;
  if (output === undefined && files.length > 1) {
    throw new Failure("bad_export", `these records need ${files.length} export files, and stdout is one`, {
      hint: "name a file with --output; the others are put beside it",
    });
  }
  // Before the file is there to be counted as a change.
  const others = isBackup ? worktreeStores(workspace).slice(1) : [];
  const heads = isBackup ? [] : items.map(({ record }) => record.header.head);
  const leftBehind = warnOfLeftBehind(workspace, heads, others);
  if (output === undefined) return withFailures("export", { json: {}, text: files[0] ?? "" }, failures);

  // An earlier export or an empty file is replaced. With any other in the way, none is written.
  const paths = files.map((_, index) => partPath(output, index));
  const checked = paths.map((path) => checkedOutputFile(store, path, EXPORT_FILE));
  for (const [index, path] of checked.entries()) {
    replaceFile(store, path, files[index] ?? "");
    warnUnlessPrivate(store, path);
  }
  const exported = items.map(({ record }) => record.id);
  const json = { path: output, exported, left_behind: leftBehind };
  if (!isBackup) return { json, text: asLines(exported.map((id) => `exported ${safeLine(id)}`)), isCommitted: true };

  const next = partPath(output, files.length);
  if (existsSync(next)) world.warn(`${next} is no part of this backup`);
  const text = asLines([`exported ${counted(exported.length, "record")} to:`, ...paths.map(safeLine)]);
  return withFailures("export", { json: { ...json, paths, skipped: left }, text, isCommitted: true }, failures);
}

/** With no reference, the branch's newest record. */
async function namesOf(workspace: Workspace, references: readonly string[]): Promise<string[]> {
  const work = await readWork(workspace, { caller: identifyCaller(workspace) });
  if (references.length > 0) return [...new Set(references.map((each) => findRecord(work, each).entry.name))];
  const here = readBranchView(work);
  const thread = recordToResolve(here, false)?.thread;
  const record = thread && recordOfThread(thread);
  if (record) return [record.entry.name];
  throw new Failure("not_found", `there is no record on ${here.branch} to export`, {
    hint: "write one with `majordomus handover`, or name one from `majordomus handover --list`",
  });
}

function leftOut(files: readonly Skipped[], isBackup: boolean): Failure {
  const outcome = isBackup ? "the others are exported" : "nothing was exported";
  return new Failure("bad_export", `cannot export ${counted(files.length, "file")}; ${outcome}`, {
    causes: firstLines(files.map(({ name, why }) => `skipped ${name}: ${why}`)),
    hint: "`majordomus doctor` checks the store",
  });
}

/** `backup.json`, then `backup-2.json`, so that `backup*.json` names them all. */
function partPath(first: string, index: number): string {
  const { ext } = parse(first);
  return index === 0 ? first : `${first.slice(0, first.length - ext.length)}-${index + 1}${ext}`;
}
