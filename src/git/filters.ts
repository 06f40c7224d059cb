// We run no clean filter: one can be slow or absent, and the likes of LFS store every version that they are shown.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { parentsOf } from "../base/tree-state";
import { askGit, runGit, type Git } from "./run";
import { personalFile, textOfFiles, usualConfigFiles } from "./settings";

/** Found without a git call, so not those that only an included file defines and only a subfolder's attributes name. */
export function usualFilters(git: Git): string[] {
  const files = [...usualConfigFiles(git), "/etc/gitconfig", ...attributesFiles(git, [])];
  return [...new Set(textOfFiles(files).match(/(?<=[ \t]filter=|\[filter ")[\w.-]+/g))];
}

/** Most who have LFS installed have no file under it, and this spares them a git call. */
export function mayHaveFilter(git: Git, paths: Iterable<string>): boolean {
  return /[ \t]filter=|attributesfile/i.test(textOfFiles([...attributesFiles(git, paths), ...usualConfigFiles(git)]));
}

function attributesFiles({ cwd, commonDir = join(cwd, ".git"), env }: Git, paths: Iterable<string>): string[] {
  const folders = new Set(["", ...[...paths].flatMap(parentsOf)]);
  const shared = [join(commonDir, "info/attributes"), personalFile(env, "attributes")];
  return [...shared, ...Array.from(folders, (folder) => `${cwd}/${folder}/.gitattributes`)];
}

export function configuredFilters(git: Git): string[] {
  const keys = askGit(git, ["config", "--name-only", "--get-regexp", "^filter\\."]) ?? "";
  return [...new Set(keys.match(/(?<=^filter\.)[\w.-]+(?=\.\w+$)/gm))];
}

/** The options that turn these filters off for one call. */
export function withoutFilters(names: readonly string[]): string[] {
  return names.flatMap((name) =>
    ["clean=", "process=", "required=false"].flatMap((key) => ["-c", `filter.${name}.${key}`]),
  );
}

/**
 * With its filter off, git reports as modified any file that it had to read. For each of these paths that has such a
 * filter, this gives what the index says: `unchanged` by size and time, or `untold` when only the time differs.
 */
export function judgeFiltered(
  git: Git,
  names: readonly string[],
  paths: ReadonlySet<string>,
): Map<string, "unchanged" | "untold"> {
  const verdicts = new Map<string, "unchanged" | "untold">();
  if (paths.size === 0 || !mayHaveFilter(git, paths)) return verdicts;
  const pathspecs = names.map((name) => `:(attr:filter=${name.replaceAll(".", "\\.")})`);
  const listing = runGit(git, ["ls-files", "-z", "--debug", "--", ...pathspecs]);
  const entries = listing.matchAll(/([^\0]+)\0.*\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+).*\n/gy);
  for (const [, path = "", seconds = "", nanoseconds = "", size = ""] of entries) {
    const stats = paths.has(path) ? lstatSync(join(git.cwd, path), { bigint: true, throwIfNoEntry: false }) : undefined;
    // The index holds 32 bits of a size, and 0 where it has none.
    if (!stats || (size !== "0" && BigInt.asUintN(32, stats.size) !== BigInt(size))) continue;
    const isSameTime = stats.mtimeNs === BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds);
    verdicts.set(path, isSameTime && size !== "0" ? "unchanged" : "untold");
  }
  return verdicts;
}
