import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { test, type Repo } from "../support/sandbox";
import { agent, handOver } from "./agent";

/** Makes `git status` wait until its hook has gone. */
function slowStatus({ sandbox }: Repo) {
  const bin = sandbox.at("bin");
  const wait = `while kill -0 $PPID; do sleep 0.1; done; exit 1`;
  bin.write({ git: `#!/bin/sh\ncase " $* " in *" status "*) ${wait};; esac\nPATH=\${PATH#*:} exec git "$@"\n` });
  chmodSync(bin.path("git"), 0o755);
}

test("past its deadline a start names the work and gives the note, and names what it left out", ({ repo }) => {
  handOver(repo, 0);
  const claude = agent(repo, "a", "claude");
  claude.prompt(1, "Add CSV export");
  claude.edit(2, { "csv.ts": "half" });
  slowStatus(repo);
  const text = agent(repo).start(3);
  for (const said of ["Add CSV export", "csv.ts", "Left out: git status did not finish", "| finish it"])
    expect(text).toContain(said);
});
