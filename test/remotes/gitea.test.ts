import { afterAll, beforeAll, expect, vi } from "vitest";
import { note, test, type Repo, type Sandbox } from "../support/sandbox";
import * as m from "../transfer/machines";
import { BRANCH, idsOf, REF, sync } from "../transfer/machines";
import { PASSWORD, startGitea } from "./servers";

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => void (gitea = await startGitea()));
afterAll(() => gitea?.stop());

const HELPER = `!printf 'username=tester\\npassword=${PASSWORD}\\n' #`;

/** Two clones of a new private repository, which log in through a credential helper. */
async function project(sandbox: Sandbox, name: string) {
  await gitea.api("user/repos", { name, private: true });
  const [a, url] = [sandbox.repo("a"), `${gitea.url}/tester/${name}.git`];
  a.git("config", "--global", "credential.helper", HELPER);
  a.git("remote", "add", "origin", url);
  a.git("push", "-q", "-u", "origin", "main");
  a.git("clone", "-q", url, "../b");
  return { a, b: sandbox.at("b"), refs: () => a.git("ls-remote", "--refs", "origin").match(/refs\/.*/g) };
}

function mirrorOf(repo: Repo) {
  repo.git("clone", "-q", "--mirror", repo.git("remote", "get-url", "origin"), "../mirror.git");
  return repo.sandbox.at("mirror.git");
}

test("Gitea takes our ref and a forget, and gives a teammate's records", async ({ sandbox }) => {
  const { a, b, refs } = await project(sandbox, "plain");
  const [kept, forgotten] = [a.handOver().id, a.handOver(note("a mistake")).id];
  sync(a);
  expect(refs()).toEqual(["refs/heads/main", REF]);
  a.json("forget", forgotten, "--yes");
  expect(sync(a).forgotten_sent).toEqual([forgotten]);
  expect(m.fetchable(mirrorOf(a))).not.toContain("a mistake");
  b.git("config", "user.email", "other@example.com");
  expect(b.json("sync", "--team").teammates).toMatchObject([{ identity: "tester@example.com", received: [kept] }]);
});

test("as a branch, committed as oneself, Gitea shows it as the user's and another clone finds it", async ({
  sandbox,
}) => {
  const { a, b, refs } = await project(sandbox, "branch");
  a.git("config", "majordomus.commitAsSelf", "true");
  const { id } = a.handOver();
  sync(a, "--as-branch");
  expect(refs()).toEqual(["refs/heads/main", BRANCH]);
  // Gitea takes a push in through a queue, and calls the repository empty until then.
  const commits = `repos/tester/branch/commits?sha=${BRANCH.replace("refs/heads/", "")}`;
  const [commit] = await vi.waitFor(() => gitea.api(commits), { timeout: 30_000 });
  expect(commit.committer.login).toBe("tester");
  expect(b.json("sync")).toMatchObject({ ref: BRANCH, received: [id] });
});

test("an askpass program serves a typed sync, and never one in the background", async ({ sandbox }) => {
  const { a, b } = await project(sandbox, "askpass");
  const answer = `echo >>${sandbox.dir}/asked; case $1 in Username*) echo tester;; *) echo ${PASSWORD};; esac`;
  const env = { GIT_ASKPASS: m.script(a, "../askpass", answer) };
  a.git("config", "--global", "--unset", "credential.helper");
  a.git("config", "core.askPass", env.GIT_ASKPASS);
  const first = a.handOver().id;
  const { stdout, stderr } = a.run("sync", "--auto", "on", "--yes", { env });
  expect(stdout).toContain("Sent: 1 record");
  expect(stderr).toContain("runs no askpass program");

  a.write({ "../asked": null });
  const second = a.handOver(note("go on"), { env }).id;
  await m.backgroundEnds(a);
  expect(a.exists("../asked")).toBe(false);
  expect(a.run("briefing").stdout).toMatch(/last sync with origin failed .*cannot reach origin/);

  a.git("config", "--global", "credential.helper", HELPER);
  const third = a.handOver(note("go further"), { env }).id;
  await m.backgroundEnds(a);
  sync(b);
  expect(idsOf(b)).toEqual([first, second, third].sort());
  expect(a.run("briefing").stdout).not.toContain("last sync");
});
