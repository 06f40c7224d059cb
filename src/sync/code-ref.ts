// The code ref's tree: `version`, and a folder for each thread, named for the step whose snapshot it holds.
import { writeFileSync } from "node:fs";
import { posix } from "node:path";
import { Failure } from "../base/failure";
import {
  assemble,
  MANIFEST,
  MAX_MANIFEST_BYTES,
  parseManifest,
  partsOf,
  type Manifest,
  type Parcel,
} from "../code/parcel";
import { MAX_TOTAL_BYTES } from "../code/snapshot";
import { importStream, listTree } from "../git/bare";
import { readObjects } from "../git/blobs";
import type { Git } from "../git/run";
import { LOCAL_TIP } from "../git/transport";
import { withScratchFile, type PrivateRepository } from "./private-repository";
import { MAX_TURNS_BYTES, parseTurns, type SentTurns } from "./turns";

export interface Folder {
  /** Each part's blob, or for one that is about to be sent, its bytes. */
  parts: Map<string, string | Buffer>;
  /** Each is undefined when it is absent or damaged. */
  manifest: Manifest | undefined;
  sent: SentTurns | undefined;
}

/** By step id. */
export type CodeTree = Map<string, Folder>;

export const TURNS = "turns.json";
const VERSION = Buffer.from("1\n");
/** Of all lists together. One blob under very many names could otherwise fill the memory. */
const MAX_LISTS_BYTES = 256 * 1024 * 1024;

export function readCodeTree(git: Git, ref: string, tip: string | undefined): CodeTree {
  const entries = tip === undefined ? [] : listTree(git, tip);
  const lists = entries.filter(({ path }) => path === "version" || [MANIFEST, TURNS].includes(posix.basename(path)));
  const blobs = readObjects(
    git,
    lists.map(({ id }) => id),
    MAX_LISTS_BYTES,
  );
  const version = blobs.get(lists.find(({ path }) => path === "version")?.id ?? "");
  if (tip !== undefined && !(blobs.isWhole && version?.equals(VERSION))) {
    throw new Failure("bad_export", `${ref} is not in a format that this release knows; no code was exchanged`, {
      hint: "upgrade Majordomus here",
    });
  }
  const tree: CodeTree = new Map();
  for (const { path, id } of entries) {
    const [, step, part = ""] = /^(\w[\w.-]*)\/([\w.]+)$/.exec(path) ?? [];
    if (step === undefined) continue;
    const folder = tree.get(step) ?? { parts: new Map(), manifest: undefined, sent: undefined };
    tree.set(step, folder);
    folder.parts.set(part, id);
    const bytes = blobs.get(id);
    if (part === MANIFEST && bytes && bytes.length <= MAX_MANIFEST_BYTES) folder.manifest = parseManifest(bytes);
    if (part === TURNS && bytes && bytes.length <= MAX_TURNS_BYTES) folder.sent = parseTurns(bytes);
  }
  return tree;
}

/** Undefined when it is damaged or over the limits. */
export function readParcel(git: Git, { parts, manifest }: Folder): Parcel | undefined {
  const blobs = readObjects(git, [...parts.values()].map(String), 3 * MAX_TOTAL_BYTES);
  const whole = manifest && assemble({ ...manifest, received: true }, (name) => blobs.get(String(parts.get(name))));
  return blobs.isWhole && whole?.damaged.length === 0 ? whole : undefined;
}

export function folderOf(parcel: Parcel | undefined): Folder {
  const parts: [string, Buffer][] = parcel
    ? [[MANIFEST, Buffer.from(JSON.stringify(parcel.manifest))], ...partsOf(parcel)]
    : [];
  return { parts: new Map(parts), manifest: parcel?.manifest, sent: undefined };
}

/** The same folder if it has just these turns already. */
export function withTurns(folder: Folder, sent: SentTurns): Folder {
  const text = JSON.stringify(sent);
  if (folder.sent ? JSON.stringify(folder.sent) === text : sent.turns.length === 0) return folder;
  return { ...folder, sent, parts: new Map(folder.parts).set(TURNS, Buffer.from(text)) };
}

export function hasWords(tree: CodeTree): boolean {
  return [...tree.values()].some(({ sent }) => sent?.turns.some(({ words }) => words));
}

/** With no `parent`, code that was replaced or forgotten is in no history. */
export function commitCodeTree(
  git: Git,
  repository: PrivateRepository,
  tree: CodeTree,
  committer: string,
  parent: string | undefined,
): Promise<string> {
  return withScratchFile(repository, (writing, reading) => {
    const write = (chunk: string | Buffer): void => writeFileSync(writing, chunk);
    const add = (path: string, blob: string | Buffer): void => {
      if (typeof blob === "string") write(`M 100644 ${blob} ${path}\n`);
      else [`M 100644 inline ${path}\ndata ${blob.length}\n`, blob].forEach(write);
    };
    write(`commit ${LOCAL_TIP}\nmark :1\ncommitter ${committer}\ndata 5\ncode\n`);
    write(`${parent ? `from ${parent}\n` : ""}deleteall\n`);
    add("version", VERSION);
    for (const [step, { parts }] of tree) for (const [part, blob] of parts) add(`${step}/${part}`, blob);
    write("\nget-mark :1\ndone\n");
    return importStream(git, reading);
  });
}
