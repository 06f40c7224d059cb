// `restore` writes the user's own files: wherever it is stopped, each is as before or as after, and a second run finishes.
import * as fs from "node:fs";
import { expect } from "vitest";
import { restore } from "../../src/commands/restore";
import { filesOf, LINES, worldOf } from "../restore/scene";
import { test, type Repo } from "../support/sandbox";
import { inMountNamespace } from "./machine";
import { discoverPoints, runWithFault, type Fault } from "./strace";

function lostWork(repo: Repo) {
  repo.write({ edited: "committed\n", merged: LINES, "gone/file": "x", "was-file": "x", mine: "committed\n" });
  const base = repo.commit({});
  repo.commit({ "in/commit": "unpushed\n" });
  repo.write({ edited: "edited\n", merged: `first\n${LINES}`, gone: null, "was-file": null });
  repo.write({ "was-file/new": "new\n" });
  fs.symlinkSync("edited", repo.path("link"));
  repo.handOver();
  repo.git("reset", "-q", "--hard");
  repo.git("clean", "-fdq");
  return base;
}

const SCENARIOS: Record<string, (repo: Repo) => void> = {
  "with a fast-forward": (repo) => void repo.git("reset", "-q", "--hard", lostWork(repo)),
  "onto a moved base": (repo) => {
    lostWork(repo);
    repo.commit({ merged: `${LINES}last\n` });
  },
};

for (const [name, prepare] of Object.entries(SCENARIOS)) {
  test.for<Fault>(["KILL", "ENOSPC"])(
    `restore ${name} survives %s at every call`,
    async (fault, { repo, annotate }) => {
      prepare(repo);
      const { id } = repo.resolve().handover;
      repo.write({ mine: "a local edit\n", untracked: "a local file\n" });
      const saved = repo.sandbox.at("saved").root;
      const copy = (from: string, to: string) => {
        fs.rmSync(to, { recursive: true, force: true });
        fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true });
      };
      copy(repo.root, saved);
      const gitState = () => repo.git("status", "--porcelain=v2", "--branch");
      const before = filesOf(repo);
      const points = discoverPoints(repo, { args: ["restore", id] });
      const [after, gitAfter] = [filesOf(repo), gitState()];
      expect(after).toMatchObject({ mine: before.mine, untracked: before.untracked, link: "link edited" });

      const states = new Set<string>();
      for (const point of points) {
        const ran = runWithFault(repo, { args: ["restore", id] }, point, fault, () => copy(saved, repo.root));
        const where = `${fault} at ${point.label}: ${ran.stderr}`;
        const now = filesOf(repo);
        states.add(JSON.stringify(now));
        for (const path of Object.keys({ ...before, ...after, ...now })) {
          expect([before[path], after[path]], `${path}, ${where}`).toContain(now[path]);
        }
        if (ran.status === 0) expect(now, where).toEqual(after);
        else if (fault !== "KILL")
          expect(ran, where).toMatchObject({ status: 13, stderr: expect.stringContaining("ENOSPC") });

        await restore(worldOf(repo), { id });
        expect([filesOf(repo), gitState()], where).toEqual([after, gitAfter]);
        await new Promise(setImmediate);
      }
      // Some faults fell between two files.
      expect(states.size).toBeGreaterThan(3);
      await annotate(`${points.length} points`);
    },
  );
}

// Here git's own writes fail too.
test("restore on a disk that fills at any page is finished once there is room", async ({ repo, sandbox, skip }) => {
  repo.git("reset", "-q", "--hard", lostWork(repo));
  const { id } = repo.resolve().handover;
  fs.cpSync(repo.root, sandbox.at("saved").root, { recursive: true });
  const before = filesOf(repo);
  repo.json("restore", id);
  const [after, gitAfter] = [filesOf(repo), repo.git("status", "--porcelain=v2", "--branch")];
  const mounted = await inMountNamespace(repo, skip);
  mounted.shell('mount -t tmpfs -o size=4m none "$PWD"');

  let pages = 0;
  for (let status: number | null = 13; status !== 0; pages++) {
    mounted.shell(`find . -mindepth 1 -delete; cp -a ../saved/. .
      cat /dev/zero > .git/filler || truncate -s -${pages * 4096} .git/filler`);
    const ran = mounted.run("restore", id);
    status = ran.status;
    expect([0, 13], ran.stderr).toContain(status);
    const now = filesOf(mounted);
    for (const path of Object.keys({ ...before, ...now })) expect([before[path], after[path]]).toContain(now[path]);
    mounted.shell("rm .git/filler");
    mounted.json("restore", id);
    expect([filesOf(mounted), mounted.git("status", "--porcelain=v2", "--branch")]).toEqual([after, gitAfter]);
  }
  expect(pages).toBeGreaterThan(5);
});
