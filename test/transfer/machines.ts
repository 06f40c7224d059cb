// Clones of one bare remote, and ways to look into both.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { test as base, VAULT, type Repo, type Sandbox } from "../support/sandbox";

export const sha256 = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex");
export const refOf = (address: string) => `refs/majordomus/handovers/${sha256(address).slice(0, 16)}`;
export const REF = refOf("tester@example.com");
export const CODE = REF.replace("handovers", "code");
export const BRANCH = REF.replace("refs/", "refs/heads/");
/** Put together here, so that no scanner takes this file for a leak. */
export const TOKEN = ["ghp", "Zq7".repeat(12)].join("_");

export function makeRemote(sandbox: Sandbox, ...flags: string[]) {
  sandbox.repo("seed", ...flags).clone("remote.git", "--bare");
  return sandbox.at("remote.git");
}

export const test = base.extend<{ remote: Repo; a: Repo; b: Repo }>({
  remote: ({ sandbox }, use) => use(makeRemote(sandbox)),
  a: ({ remote }, use) => use(remote.clone("a")),
  b: ({ remote }, use) => use(remote.clone("b")),
});

export const sync = (repo: Repo, ...args: string[]) => repo.json("sync", "--yes", ...args);

/** Waits until no process has the sandbox's folder on its command line, as a background sync does. */
export async function backgroundEnds({ sandbox }: Repo) {
  const running = () =>
    execFileSync("ps", ["-Awwo", "args"], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(sandbox.dir) && !line.includes("sshd"));
  await vi.waitFor(() => expect(running()).toEqual([]), { timeout: 90_000, interval: 200 });
}

export const idsOf = (repo: Repo): string[] =>
  repo
    .json("handover", "--list")
    .handovers.map(({ id }) => id)
    .sort();

export function remoteIds(remote: Repo, ref = REF) {
  const paths = remote.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0");
  return paths.flatMap((path) => /^records\/\w+\/(.*)\.md$/.exec(path)?.[1] ?? []).sort();
}

/** The bytes of every object that a fetch of all refs would bring. */
export function fetchable(remote: Repo) {
  return remote.exec(["sh", "-c", "git rev-list --all --objects --no-object-names | git cat-file --batch"]).stdout;
}

export function pathsUnder(folder: string): string[] {
  return fs.existsSync(folder)
    ? fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, `${name}`))
    : [];
}

/** Every path under a folder, with a hash of each file. */
export function fingerprint(folder: string, ...except: string[]) {
  return pathsUnder(folder)
    .filter((path) => !except.some((name) => path.startsWith(join(folder, name))))
    .map((path) => `${path} ${fs.lstatSync(path).isFile() ? sha256(fs.readFileSync(path)) : ""}`)
    .sort();
}

/** Whether the text is in any file of the clone, or in any git object in its vault. */
export function holdsText(repo: Repo, text: string) {
  const inFile = (path: string) => fs.lstatSync(path).isFile() && fs.readFileSync(path).includes(text);
  const inObjects = (path: string) =>
    path.endsWith("/objects") &&
    repo
      .exec(["git", "cat-file", "--batch-all-objects", "--batch"], { env: { GIT_OBJECT_DIRECTORY: path } })
      .stdout.includes(text);
  return pathsUnder(repo.root).some(inFile) || pathsUnder(repo.path(VAULT)).some(inObjects);
}

export function script(repo: Repo, name: string, body: string) {
  repo.write({ [name]: `#!/bin/sh\n${body}\n` });
  fs.chmodSync(repo.path(name), 0o755);
  return repo.path(name);
}

/** Options that put a script before git on PATH. The real one is `$GIT` in it. */
export function withGitShim(repo: Repo, body: string) {
  const real = repo.exec(["sh", "-c", "command -v git"]).stdout.trim();
  const folder = repo.sandbox.at("shim");
  script(folder, "git", `GIT=${real}\n${body}`);
  return { env: { PATH: `${folder.root}:${repo.sandbox.env.PATH}` } };
}

/** Adds files to a ref by hand, as anyone with push rights could. A file is its content, or a mode and its content. */
export function addToRef(remote: Repo, files: Record<string, string | [string, string]>, ref = REF) {
  const from = remote.exec(["git", "rev-parse", "--verify", "-q", ref]).stdout.trim();
  const write = (input: string, ...args: string[]) => {
    const { status, stdout, stderr } = remote.exec(["git", ...args], { input });
    if (status !== 0) throw new Error(stderr);
    return stdout.trim();
  };
  // One tree at a time, because the index and newer versions of fast-import refuse a path with "..".
  const put = (tree: string | undefined, [name, ...rest]: string[], leaf: string): string => {
    const entries = tree ? remote.git("ls-tree", "-z", tree).split("\0").filter(Boolean) : [];
    const old = entries.find((entry) => entry.endsWith(`\t${name}`));
    const made = rest.length > 0 ? `040000 tree ${put(old?.split(/\s/)[2], rest, leaf)}` : leaf;
    return write([...entries.filter((entry) => entry !== old), `${made}\t${name}`, ""].join("\0"), "mktree", "-z");
  };
  let tree = from;
  for (const [path, file] of Object.entries(files)) {
    const [mode, text] = typeof file === "string" ? ["100644", file] : file;
    tree = put(tree, path.split("/"), `${mode} blob ${write(text, "hash-object", "-w", "--stdin")}`);
  }
  remote.git("update-ref", ref, remote.git("commit-tree", "-m", "by hand", ...(from ? ["-p", from] : []), tree));
}

export const recordName = (number: number) => `20260903T201455Z--main--9b1e2d4--c0${`${number}`.padStart(14, "0")}.md`;

export function recordText(note = "# Objective\nby hand\n") {
  const header = "schema_version: 1\ncreated_at: 2026-09-03T20:14:55Z\nbranch: main\nhead: 9b1e2d4\nchanged_files:\n";
  return `---\n${header}---\n\n${note}`;
}

/** Serves the sandbox's repositories on loopback until the test ends, a `git daemon` for each connection. */
export async function startDaemon(sandbox: Sandbox, ...flags: string[]) {
  const args = ["daemon", "--inetd", "--log-destination=none", "--export-all", `--base-path=${sandbox.dir}`, ...flags];
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    spawn("git", args, { env: sandbox.env, stdio: [socket, socket, "ignore"] }).on("spawn", () => socket.destroy());
  });
  return `git://127.0.0.1:${await listen(server)}`;
}

export async function listen(server: ReturnType<typeof createServer>) {
  await new Promise<void>((ready) => server.listen(0, "127.0.0.1", ready));
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}
