import { writeFileSync } from "node:fs";
import { importStream } from "../git/bare";
import { LOCAL_TIP } from "../git/transport";
import { openRecord } from "../store/catalog";
import { shownPath } from "../store/layout";
import { flawOf, isSafeName } from "./item";
import { withScratchFile } from "./private-repository";
import { markerPath, namesWithIds, PLAIN_FILE, recordPath, VERSION_PATH, VERSION_TEXT } from "./ref-layout";
import type { Round } from "./round";
import { checkForSecrets, type HeldBack } from "./secret-check";

export interface Outgoing {
  /** Undefined when the remote lacks nothing, and in a dry run. */
  commit: string | undefined;
  records: string[];
  /** The commits that those records were written at. */
  heads: Set<string>;
  markers: string[];
  /** How many forgotten records leave the tree, and so stay only in its history. */
  withdrawn: number;
  heldBack: HeldBack[];
}

type Write = (chunk: string | Buffer) => void;

export function isEmpty({ records, markers, withdrawn }: Outgoing): boolean {
  return records.length + markers.length + withdrawn === 0;
}

/** Commits, in the private repository, what the remote lacks. The only parent is the tip just seen there, or none. */
export function prepareCommit(round: Round, now: number, allowSecrets: boolean): Promise<Outgoing> {
  const { git, repository, contents, catalog, dryRun } = round;
  return withScratchFile(repository, async (writing, reading) => {
    const write: Write = (chunk) => (dryRun ? undefined : writeFileSync(writing, chunk));
    // No name or address: the ref tells only those who know the address whose it is.
    const committer = `committer Majordomus <sync@majordomus.invalid> ${Math.max(0, Math.floor(now / 1000))} +0000`;
    write(`commit ${LOCAL_TIP}\nmark :1\n${committer}\ndata 5\nsync\n`);
    if (repository.tip === undefined) writeEntry(write, VERSION_PATH, Buffer.from(VERSION_TEXT));
    else write(`from ${repository.tip}\n`);

    const markers = [...catalog.forgotten].filter((id) => !contents.forgotten.has(id) && isSafeName(id));
    for (const id of markers) writeEntry(write, markerPath(id), Buffer.alloc(0));
    const withdrawn = namesWithIds(contents, catalog.forgotten);
    for (const name of withdrawn) write(`D ${quotedPath(recordPath(name))}\n`);
    const added = await writeRecords(round, write, allowSecrets);
    write("\nget-mark :1\ndone\n");

    const outgoing: Outgoing = { ...added, commit: undefined, markers, withdrawn: withdrawn.length };
    return dryRun || isEmpty(outgoing) ? outgoing : { ...outgoing, commit: importStream(git, reading) };
  });
}

/** The bytes that were checked are the bytes that are sent: each record is read once. */
async function writeRecords(
  { catalog, contents, progress }: Round,
  write: Write,
  allowSecrets: boolean,
): Promise<Pick<Outgoing, "records" | "heads" | "heldBack">> {
  const { store } = catalog;
  const shelves = catalog.shelves.filter(({ origin = "written" }) => origin === "written" || origin === "synced");
  const names = [
    ...new Set(shelves.flatMap(({ names }) => names.filter((name) => !contents.records.has(name)))),
  ].sort();
  const added = { records: [] as string[], heads: new Set<string>(), heldBack: [] as HeldBack[] };
  for (const [index, name] of names.entries()) {
    progress("checking records", (100 * index) / names.length);
    const opened = openRecord(catalog, name);
    if (!opened || (opened.record.origin !== "written" && opened.record.origin !== "synced")) continue;
    const { record, content } = opened;
    const item = { name, bytes: content.bytes };
    const path = shownPath(store, record.file);
    const flaw = flawOf(item);
    const heldBack = flaw !== undefined || allowSecrets ? undefined : await checkForSecrets(item, path);
    if (flaw !== undefined) store.warn(`${path} is not sent: ${flaw}`);
    else if (heldBack) added.heldBack.push(heldBack);
    else {
      writeEntry(write, recordPath(name), item.bytes);
      added.records.push(record.id);
      added.heads.add(record.header.head);
    }
  }
  return added;
}

function writeEntry(write: Write, path: string, bytes: Buffer): void {
  write(Buffer.concat([Buffer.from(`M ${PLAIN_FILE} inline ${quotedPath(path)}\ndata ${bytes.length}\n`), bytes]));
}

/** A safe name holds no backslash and no control character. */
function quotedPath(path: string): string {
  return `"${path.replaceAll('"', '\\"')}"`;
}
