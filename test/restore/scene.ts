import * as fs from "node:fs";
import { join } from "node:path";
import { checksum } from "../../src/store/snapshot-format";
import { VAULT, type Repo } from "../support/sandbox";

export const SNAPSHOTS = `${VAULT}/snapshots`;
export const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

export function wipe(repo: Repo) {
  repo.git("reset", "-q", "--hard");
  repo.git("clean", "-fdxq");
  repo.git("gc", "-q", "--prune=now");
}

/** Each file's kind, mode and bytes, apart from git's and the store's. */
export function filesOf(repo: Repo, folder = ""): Record<string, string> {
  const names = fs.readdirSync(repo.path(folder)).filter((name) => name !== ".git" && name !== ".ai");
  const entries = names.flatMap((name) => {
    const path = join(folder, name);
    const stats = fs.lstatSync(repo.path(path));
    if (stats.isDirectory()) return Object.entries(filesOf(repo, path));
    if (stats.isSymbolicLink()) return [[path, `link ${fs.readlinkSync(repo.path(path))}`]];
    return [[path, `${(stats.mode & 0o777).toString(8)} ${fs.readFileSync(repo.path(path), "latin1")}`]];
  });
  return Object.fromEntries(entries);
}

export function newestSnapshot(repo: Repo) {
  return `${SNAPSHOTS}/${repo.list(SNAPSHOTS).at(-1)}`;
}

export function manifestOf(repo: Repo, folder = newestSnapshot(repo)) {
  return JSON.parse(repo.read(`${folder}/manifest.json`));
}

/** Replaces the newest snapshot's files with ones that no worktree could have given. */
export function forge(repo: Repo, files: { path: string; kind?: string; text?: string }[], more = {}) {
  const folder = newestSnapshot(repo);
  const listed = files.map(({ path, kind = "file", text = "forged\n" }, index) => {
    repo.write({ [`${folder}/${index}`]: text });
    return { path, kind, base: "deleted", mode: 0o755, size: text.length, checksum: checksum(text) };
  });
  repo.write({ [`${folder}/manifest.json`]: JSON.stringify({ ...manifestOf(repo), files: listed, ...more }) });
}
