import { basename } from "node:path";
import type { World } from "../../base/world";
import { isIgnored } from "../../git/ignored";
import { isWithin } from "../../store/layout";
import { checkedOutputFile } from "../../store/output-file";
import { loadPolicyOrDefaults } from "../../store/policy-file";
import { replaceFile, warnUnlessPrivate } from "../../store/write-files";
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
  const path = checkedOutputFile(store, given, { opening: format.opening, name: "a page that `board` wrote" });
  const timeline = readTimeline(workspace, await loadPolicyOrDefaults(store));
  replaceFile(store, path, format.render(timeline), { flush: false });
  warnUnlessPrivate(store, path);
  if (isWithin(path, store.root) && !isWithin(path, store.commonDir) && !isIgnored(checkout.git, path)) {
    world.warn(`${basename(path)} holds every note and git does not ignore it; take care not to commit it`);
  }
  return { path };
}
