// We run no clean filter: one can be slow or absent, and the likes of LFS store every version that they are shown.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { readPlainFile } from "../system/read-files";
import { askGit, runGit, type Git } from "./run";

const MAX_ATTRIBUTES_BYTES = 1024 * 1024;

/** Found without a git call, so not those that only a subfolder's or the user's own attributes name. */
export function filtersInAttributes({ cwd, commonDir }: Git): string[] {
  const names = [join(cwd, ".gitattributes"), join(commonDir ?? join(cwd, ".git"), "info/attributes")].flatMap(
    (path) => {
      const file = readPlainFile(path, MAX_ATTRIBUTES_BYTES, "follow");
      return file.kind === "read" ? (file.bytes.toString().match(/(?<=[ \t]filter=)[\w.-]+/g) ?? []) : [];
    },
  );
  return [...new Set(names)];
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
  if (names.length === 0 || paths.size === 0) return verdicts;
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
