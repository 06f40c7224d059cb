import { median, timeOf } from "../measure.mjs";
import { git, majordomus, makeRepository, NOTE, sourceFile, write } from "../repository.mjs";

/** A repository whose newest note is three commits old. */
export function makeMovedOnRepository(name, files = 1000) {
  return moveOn(makeRepository(name, { files, records: 99 }));
}

export function moveOn(cwd) {
  // The others were put there as files. A real write also leaves the indexes that readers rely on.
  majordomus(cwd, ["handover"], NOTE);
  for (const index of [10, 20, 30]) {
    write(cwd, sourceFile(index), "export const value = 0;\n");
    git(cwd, "commit", "-qm", `Change file ${index}`, sourceFile(index));
  }
  return cwd;
}

export default function drift(bench) {
  const commands = [
    ["`handover --resolve`", ["handover", "--resolve"], 2.6],
    ["`briefing`", ["briefing"], 3.0],
  ];
  const expect = /Commits: 3 since/;
  const small = makeMovedOnRepository("drift");
  for (const [name, args, limit] of commands) bench.time(name, { cwd: small, args, expect, limit });

  const cwd = makeMovedOnRepository("drift-large", 50_000);
  const timeStatus = () => timeOf(["git", "status", "--porcelain"], { cwd, env: { GIT_OPTIONAL_LOCKS: "0" } });
  const status = median(Array.from({ length: 11 }, timeStatus));
  for (const [name, args, limit] of commands) {
    bench.time(`${name}, 50,000 files`, {
      cwd,
      args,
      expect,
      rounds: 11,
      limit: ({ empty }) => limit + (3 * status) / empty,
    });
  }
}
