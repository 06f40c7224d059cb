// Namespaces and mounts of a test's own. Nothing of them is seen outside the test's processes.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { onTestFinished, type TestContext } from "vitest";
import { IS_ROOT } from "../store/conditions";
import { Repo, type RunOptions, type Sandbox } from "../support/sandbox";

/** Says why on stderr and in the report. With FAULTS_REQUIRE_ALL set, a test that cannot run fails instead. */
export function cannotRun(skip: TestContext["skip"], why: string): never {
  if (process.env.FAULTS_REQUIRE_ALL) throw new Error(why);
  console.warn(`NOT TESTED: ${why}`);
  return skip(why);
}

/** The command that runs its arguments in these new namespaces. */
export function unshare(skip: TestContext["skip"], ...flags: string[]) {
  const args = [...(IS_ROOT ? [] : ["--map-root-user"]), ...flags];
  const { status, stderr, error } = spawnSync("unshare", [...args, "true"], { encoding: "utf8" });
  if (status !== 0) cannotRun(skip, `this machine refuses \`unshare ${args.join(" ")}\`: ${error ?? stderr.trim()}`);
  return ["unshare", ...args];
}

/** A folder as a process in another mount namespace sees it. */
class MountedRepo extends Repo {
  constructor(
    sandbox: Sandbox,
    private readonly inside: string,
    private readonly pid: number,
  ) {
    super(sandbox, `/proc/${pid}/root${inside}`);
  }

  override exec(command: string[], options: RunOptions = {}) {
    const user = IS_ROOT ? [] : ["--user", "--preserve-credentials"];
    const enter = ["nsenter", `--target=${this.pid}`, ...user, "--mount", "env", `--chdir=${this.inside}`];
    return super.exec(command, { ...options, under: enter });
  }

  /** Throws unless the shell command succeeds. */
  shell(line: string) {
    const { status, stderr } = this.exec(["sh", "-ec", line]);
    if (status !== 0) throw new Error(`${line}: ${stderr}`);
  }
}

/** The repository in a mount namespace that lasts as long as the test. */
export async function inMountNamespace(repo: Repo, skip: TestContext["skip"]) {
  const [program, ...args] = unshare(skip, "--mount");
  const keeper = spawn(program, [...args, "sh", "-c", "echo ready; exec cat"]);
  onTestFinished(() => void keeper.stdin.end());
  await once(keeper.stdout, "data");
  return new MountedRepo(repo.sandbox, repo.root, keeper.pid!);
}
