// `board --open` and `board --html`: the page, written to a private file, whole or not at all.
import { basename, dirname } from "node:path";
import { Failure } from "../base/failure";
import { safeLine } from "../base/text";
import { readBoardView } from "../board/view";
import { PAGE_OPENING, renderPage } from "../board/write-page";
import { isIgnored } from "../git/status";
import { checkedOutputFile } from "../store/output-file";
import { openedPagePath } from "../store/vault";
import { isWithin, openWorkspace } from "../store/workspace";
import { ensureFolder, replaceFile, warnUnlessPrivate } from "../store/write-files";
import { openInBrowser } from "../system/desktop";
import type { Invocation, Outcome } from "./command";
import { outputPath } from "./input";

export async function run({ world, cwd, flags }: Invocation): Promise<Outcome> {
  const file = flags.text("html");
  if (file === "-") {
    throw new Failure("usage", "--html writes to a file, not to stdout", { hint: "name one: --html board.html" });
  }
  const given = file === undefined ? undefined : outputPath(cwd, file);
  const workspace = openWorkspace(world);
  const { checkout, store } = workspace;
  const kind = { opening: PAGE_OPENING, name: "a page that `board` wrote" };
  const path = given === undefined ? openedPagePath(store) : checkedOutputFile(store, given, kind);
  const view = await readBoardView(workspace);
  if (given === undefined) ensureFolder(store, dirname(path));
  const remarks: string[] = [];
  const page = renderPage(view, flags.has("all"), (line) => remarks.push(line));
  replaceFile(store, path, page, { flush: false });
  warnUnlessPrivate(store, path);

  const opened = given === undefined ? openInBrowser(path, world.env) : undefined;
  if (opened === false)
    world.warn("found no program that opens a browser; open the page yourself, or set BROWSER to one");
  if (isWithin(path, store.root) && !isWithin(path, store.commonDir) && !isIgnored(checkout.git, path))
    world.warn(`${basename(path)} holds notes and prompts, and git does not ignore it; take care not to commit it`);
  return { json: { path, opened }, text: `${safeLine(path)}\n`, remarks, isCommitted: true };
}
