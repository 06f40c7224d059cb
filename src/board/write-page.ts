import { basename, dirname } from "node:path";
import type { World } from "../base/world";
import { isIgnored } from "../git/status";
import { checkedOutputFile } from "../store/output-file";
import { openedPagePath } from "../store/vault";
import { isWithin, openWorkspace, type Workspace } from "../store/workspace";
import { ensureFolder, replaceFile, warnUnlessPrivate } from "../store/write-files";
import { openInBrowser } from "../system/desktop";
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
  const path = checkedOutputFile(store, given, { opening: format.opening, name: "a page that `board` wrote" });
  await write(workspace, path, format);
  if (isWithin(path, store.root) && !isWithin(path, store.commonDir) && !isIgnored(checkout.git, path)) {
    world.warn(`${basename(path)} holds every note and git does not ignore it; take care not to commit it`);
  }
  return { path };
}

/** The page lies with what is derived from the records, so `forget` takes it away, and its address stays the same. */
export async function openPage(world: World, format: PageFormat): Promise<{ path: string; opened: boolean }> {
  const workspace = openWorkspace(world);
  const path = openedPagePath(workspace.store);
  ensureFolder(workspace.store, dirname(path));
  await write(workspace, path, format);
  const opened = openInBrowser(path, world.env);
  if (!opened) world.warn("found no program that opens a browser; open the page yourself, or set BROWSER to one");
  return { path, opened };
}

async function write(workspace: Workspace, path: string, format: PageFormat): Promise<void> {
  const timeline = await readTimeline(workspace);
  replaceFile(workspace.store, path, format.render(timeline), { flush: false });
  warnUnlessPrivate(workspace.store, path);
}
