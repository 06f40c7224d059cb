import { closeSync, constants, lstatSync, openSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Failure } from "../../base/failure";
import type { World } from "../../base/world";
import { isIgnored } from "../../git/ignored";
import { isWithin, realPath } from "../../store/layout";
import { loadPolicyOrDefaults } from "../../store/policy-file";
import { openPlainFile, readRange } from "../../store/read-files";
import { discard, FILE_MODE, makePrivate, newDraftPath, warnUnlessPrivate } from "../../store/write-files";
import { openWorkspace } from "../workspace";
import type { Timeline } from "./shapes";
import { readTimeline } from "./timeline";

export interface PageFormat {
  /** How every page begins. Only a file that begins so is replaced. */
  opening: string;
  render: (timeline: Timeline) => Iterable<string>;
}

/** Writes the timeline to a private file, whole or not at all. */
export async function writePage(world: World, given: string, format: PageFormat): Promise<{ path: string }> {
  const workspace = openWorkspace(world);
  const { checkout, store } = workspace;
  const path = checkedTarget(given, format.opening);
  const timeline = readTimeline(workspace, await loadPolicyOrDefaults(store));
  const draft = newDraftPath(dirname(path));
  const descriptor = openSync(draft, "wx", FILE_MODE);
  try {
    try {
      makePrivate(store, descriptor);
      for (const part of format.render(timeline)) writeFileSync(descriptor, part);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, path);
  } finally {
    discard(draft);
  }
  warnUnlessPrivate(store, path);
  if (isWithin(path, store.root) && !isWithin(path, store.commonDir) && !isIgnored(checkout.git, path)) {
    world.warn(`${basename(path)} holds every note and git does not ignore it; take care not to commit it`);
  }
  return { path };
}

function checkedTarget(given: string, opening: string): string {
  const folder = realPath(dirname(given));
  if (folder === undefined || !statSync(folder).isDirectory()) {
    throw new Failure("not_found", `there is no folder ${dirname(given)}`, { hint: "make it, or name another file" });
  }
  const path = join(folder, basename(given));
  const there = lstatSync(path, { throwIfNoEntry: false });
  if (!there || (there.isFile() && (there.size === 0 || beginsWith(path, opening)))) return path;
  throw new Failure("file_exists", `${given} exists and is not a page that \`board\` wrote`, {
    hint: "name another file, or remove that one first",
  });
}

function beginsWith(path: string, opening: string): boolean {
  const { descriptor } = openPlainFile(path, constants.O_RDONLY);
  try {
    return readRange(descriptor, 0, opening.length).toString() === opening;
  } finally {
    closeSync(descriptor);
  }
}
