// A backup: every record but the teammates', which an import would turn into one's own.
import { existsSync } from "node:fs";
import { parse } from "node:path";
import { Failure } from "../base/failure";
import { counted, firstLines } from "../base/text";
import type { World } from "../base/world";
import { idOfName } from "../record/name";
import { fileNames, openRecord, readCatalog } from "../store/catalog";
import { shownPath } from "../store/layout";
import { formatExports, writeExportFiles } from "../transfer/export-file";
import { flawOf, skipped, type Item, type Skipped } from "../transfer/item";
import { checkForSecrets, type HeldBack } from "../transfer/secret-check";
import type { Exported, ExportOptions } from "./export";
import { warnOfLeftBehind } from "./left-behind";
import { secretsFailure } from "./transfer-failures";
import { openWorkspace } from "./workspace";
import { worktreeStores } from "./worktree-stores";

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
