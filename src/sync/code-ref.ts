// The code ref's tree: `version`, and a snapshot's folder under the id of each record that has one there.
import { writeFileSync } from "node:fs";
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
import { blobSizes, importStream, listTree } from "../git/bare";
import { readObjects } from "../git/blobs";
import type { Git } from "../git/run";
import { LOCAL_TIP } from "../git/transport";
import { withScratchFile, type PrivateRepository } from "./private-repository";

/** By record id, the blob of each part. */
export type CodeTree = Map<string, Map<string, string>>;

const VERSION = Buffer.from("1\n");

export function readCodeTree(git: Git, ref: string, tip: string | undefined): CodeTree {
  const tree: CodeTree = new Map();
  if (tip === undefined) return tree;
  const entries = listTree(git, tip);
  const version = entries.find(({ path }) => path === "version")?.id ?? tip;
  if (!readWithin(git, [version], VERSION.length).get(version)?.equals(VERSION)) {
    throw new Failure("bad_export", `${ref} is not in a format that this release knows; no code was exchanged`, {
      hint: "upgrade Majordomus here",
    });
  }
  for (const { path, id } of entries) {
    const [, record, part = ""] = /^(\w[\w.-]*)\/([\w.]+)$/.exec(path) ?? [];
    if (record !== undefined) tree.set(record, (tree.get(record) ?? new Map<string, string>()).set(part, id));
  }
  return tree;
}

/** None when they are larger than this together. */
function readWithin(git: Git, ids: readonly string[], maxBytes: number): Map<string, Buffer> {
  const total = ids.length === 0 ? 0 : blobSizes(git, ids).reduce<number>((sum, size) => sum + (size ?? Infinity), 0);
  return readObjects(git, total > maxBytes ? [] : ids);
}

export function readRemoteManifest(git: Git, parts: ReadonlyMap<string, string> | undefined): Manifest | undefined {
  const id = parts?.get(MANIFEST);
  const bytes = id === undefined ? undefined : readWithin(git, [id], MAX_MANIFEST_BYTES).get(id);
  return bytes && parseManifest(bytes);
}

/** Undefined when it is damaged or over the limits. */
export function readRemoteSnapshot(
  git: Git,
  parts: ReadonlyMap<string, string>,
  manifest: Manifest,
): Parcel | undefined {
  const blobs = readWithin(git, [...parts.values()], 2 * MAX_TOTAL_BYTES + MAX_MANIFEST_BYTES);
  const whole = assemble({ ...manifest, received: true }, (name) => blobs.get(parts.get(name) ?? ""));
  return blobs.size > 0 && whole.damaged.length === 0 ? whole : undefined;
}

/** With no `parent`, code that was replaced or forgotten is in no history. */
export function commitCodeTree(
  git: Git,
  repository: PrivateRepository,
  { committer, parent }: { committer: string; parent: string | undefined },
  kept: CodeTree,
  added: ReadonlyMap<string, Parcel>,
): Promise<string> {
  return withScratchFile(repository, (writing, reading) => {
    const write = (chunk: string | Buffer): void => writeFileSync(writing, chunk);
    const add = (path: string, bytes: Buffer): void =>
      [`M 100644 inline ${path}\ndata ${bytes.length}\n`, bytes].forEach(write);
    write(
      `commit ${LOCAL_TIP}\nmark :1\ncommitter ${committer}\ndata 5\ncode\n${parent ? `from ${parent}\n` : ""}deleteall\n`,
    );
    add("version", VERSION);
    for (const [record, parts] of kept) for (const [part, id] of parts) write(`M 100644 ${id} ${record}/${part}\n`);
    for (const [record, content] of added) {
      add(`${record}/${MANIFEST}`, Buffer.from(JSON.stringify(content.manifest)));
      for (const [part, bytes] of partsOf(content)) add(`${record}/${part}`, bytes);
    }
    write("\nget-mark :1\ndone\n");
    return importStream(git, reading);
  });
}
