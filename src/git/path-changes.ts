import { knownCommits } from "./commits";
import { askGit, type Git } from "./run";

export interface Span {
  from: string;
  to: string;
}

/** The spans between whose two commits a file or folder differs. One with a commit that is not here tells nothing. */
export function spansChanging<S extends Span>(git: Git, spans: readonly S[], path: string): S[] {
  const known = knownCommits(git, [...new Set(spans.flatMap(({ from, to }) => [from, to]))]);
  const asked = spans.filter(({ from, to }) => known.has(from) && known.has(to) && known.get(from) !== known.get(to));
  if (asked.length === 0) return [];
  const input = asked.map(({ from, to }) => `${known.get(to) ?? ""} ${known.get(from) ?? ""}\n`).join("");
  // With --always each span gets its line, and its changes follow in lines that start with a colon.
  const args = [
    "--literal-pathspecs",
    "diff-tree",
    "--stdin",
    "--always",
    "-r",
    "--raw",
    "--no-renames",
    "--",
    path || ".",
  ];
  const answers = askGit(git, args, input)?.split(/\n(?!:)/) ?? [];
  return asked.filter((_, index) => answers[index]?.includes("\n:"));
}
