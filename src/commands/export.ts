import { existsSync } from "node:fs";
import { parse } from "node:path";
import { Failure } from "../base/failure";
import { counted, firstLines, safeLine } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { readBranchTips } from "../git/branches";
import { identifyCaller } from "../ops/caller";
import { gatherThreads } from "../ops/threads/gather";
import { situationOf } from "../ops/threads/situation";
import { DEFAULT_POLICY } from "../policy/policy";
import { fileNames, findRecordName, openRecord, readCatalog, serveRecord, type Catalog } from "../store/catalog";
import { shownPath } from "../store/layout";
import { idOfName } from "../store/record";
import { openWorkspace, worktreeStores, type Workspace } from "../store/workspace";
import { exportTooLarge, formatExport, formatExports, MAX_EXPORT_BYTES, writeExportFiles } from "../sync/export-file";
import { checkForSecrets, flawOf, secretsFailure, skipped, type HeldBack, type Item, type Skipped } from "../sync/item";
import { warnOfLeftBehind, type LeftBehind } from "../sync/report";
import { asLines } from "../system/process";
import { threadFor } from "../threads/choose";
import { resolvedOf } from "../threads/resolve";
import type { Invocation, Outcome } from "./command";
import { outputPath } from "./input";
import { withFailures } from "./partial-outcome";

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

// A backup: every record but the teammates', which an import would turn into one's own.

export interface Backup extends Exported {
  paths: string[];
  skipped: Skipped[];
  failures: Failure[];
}

export async function exportAll(world: World, { output, allowSecrets }: ExportOptions): Promise<Backup> {
  const workspace = openWorkspace(world);
  const { store } = workspace;
  const catalog = readCatalog(store);
  const [items, left, heldBack]: [Item[], Skipped[], HeldBack[]] = [[], [], []];
  let ofTeammates = 0;
  for (const name of [...fileNames(catalog)].reverse()) {
    if (catalog.forgotten.has(idOfName(name))) continue;
    const opened = openRecord(catalog, name);
    const flaw = opened ? flawOf({ name, bytes: opened.content.bytes }) : "it is not a readable record";
    if (opened?.record.origin === "teammate") ofTeammates++;
    else if (flaw !== undefined) left.push(skipped(name, flaw));
    else if (opened) {
      const item = { name, bytes: opened.content.bytes };
      const found = allowSecrets ? undefined : await checkForSecrets(item, shownPath(store, opened.record.file));
      if (found) heldBack.push(found);
      items.push(item);
    }
  }
  if (heldBack.length > 0) throw secretsFailure(heldBack, "nothing was exported");
  // An empty backup must not take the place of a good one.
  if (items.length === 0) {
    throw new Failure("not_found", "there is no record to export", { hint: "write one with `majordomus handover`" });
  }

  const files = formatExports(items);
  if (output === undefined && files.length > 1) {
    throw new Failure("bad_export", `these records need ${files.length} export files, and stdout is one`, {
      hint: "name a file with --output; the others are put beside it",
    });
  }
  if (ofTeammates > 0) world.warn(`left out ${counted(ofTeammates, "record")} of teammates; \`sync --team\` has those`);
  const leftBehind = warnOfLeftBehind(workspace, [], worktreeStores(workspace).slice(1));
  const parts = output === undefined ? [] : files.map((content, index) => ({ path: partPath(output, index), content }));
  writeExportFiles(store, parts);
  const next = output === undefined ? undefined : partPath(output, files.length);
  if (next !== undefined && existsSync(next)) world.warn(`${next} is no part of this backup`);
  const failure = new Failure("bad_export", `left out ${counted(left.length, "file")}; the others are exported`, {
    causes: firstLines(left.map(({ name, why }) => `skipped ${name}: ${why}`)),
    hint: "`majordomus doctor` checks the store",
  });
  return {
    ...{ paths: parts.map(({ path }) => path), exported: items.map(({ name }) => idOfName(name)), skipped: left },
    ...{ left_behind: leftBehind, file: files[0] ?? Buffer.alloc(0), failures: left.length > 0 ? [failure] : [] },
  };
}

/** `backup.json`, then `backup-2.json`, so that `backup*.json` names them all. */
function partPath(first: string, index: number): string {
  const { ext } = parse(first);
  return index === 0 ? first : `${first.slice(0, first.length - ext.length)}-${index + 1}${ext}`;
}

export async function run({ world, cwd, flags, operands }: Invocation): Promise<Outcome> {
  const given = flags.text("output");
  const hint = "see `majordomus export --help`";
  if (given === undefined) throw new Failure("usage", "--output is missing: name a file, or - for stdout", { hint });
  if (given === "-" && flags.has("json"))
    throw new Failure("usage", "--output - and --json do not go together", { hint });

  const output = given === "-" ? undefined : outputPath(cwd, given);
  const options = { references: operands, output, allowSecrets: flags.has("allow-secrets") };
  if (flags.has("all")) {
    if (operands.length > 0) throw new Failure("usage", "--all and an ID do not go together", { hint });
    const { file, failures, ...result } = await exportAll(world, options);
    const lines = [`exported ${counted(result.exported.length, "record")} to:`, ...result.paths.map(safeLine)];
    const text = output === undefined ? file : asLines(lines);
    return withFailures(
      "export",
      { json: { path: output, ...result }, text, isCommitted: output !== undefined },
      failures,
    );
  }
  const { file, ...result } = await exportRecords(world, options);
  if (output === undefined) return { json: null, text: file };
  const text = asLines(result.exported.map((id) => `exported ${safeLine(id)}`));
  return { json: { path: output, ...result }, text, isCommitted: true };
}
