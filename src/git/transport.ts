// One ref of a remote, read and written from a bare repository that is not the project's.
import { Failure } from "../base/failure";
import { shorten } from "../base/text";
import { BRANCH_PREFIX } from "./checkout";
import { REMOTE_ALIAS, type Remote } from "./remote";
import { hideCredentials } from "./remote-url";
import { runGit, splitLines, type Git } from "./run";
import { runUnattended, type Attempt, type Watch } from "./unattended";

export interface Connection {
  git: Git;
  remote: Remote;
  isBackground: boolean;
  onProgress: Watch["onProgress"];
}

export type PushResult =
  | { kind: "pushed" }
  /** `contended`: another push may hold the ref's lock. `other_format`: the remote uses the other hash function. */
  | { kind: "contended" | "other_format" | "failed"; failure: Failure };

/** Where the private repository keeps the commit that it last fetched or made. */
export const LOCAL_TIP = "refs/tip";
const ANSWER_TIMEOUT_MS = 30_000;
const TRANSFER_TIMEOUT_MS = 120_000;
/** With nobody to press Ctrl-C, a silent remote gets this share of either. */
const BACKGROUND_SHARE = 1 / 3;
const MAX_CAUSES = 8;
const NEEDS_LOGIN = /terminal prompts disabled|authentication failed|permission denied \(|host key|error: 40[13]/i;

/** The commit of each ref in these folders, by the ref's full name. */
export async function listRemoteRefs(connection: Connection, folders: readonly string[]): Promise<Map<string, string>> {
  const patterns = folders.map((folder) => `${folder}*`);
  const attempt = await run(connection, ["ls-remote", "--refs", REMOTE_ALIAS, ...patterns], ANSWER_TIMEOUT_MS);
  if (attempt.status !== 0) throw remoteFailure(connection, "cannot reach", attempt);
  // Git matches the pattern against the end of a name, so another ref could pass for one of these.
  const isOurs = (ref: string): boolean => folders.some((folder) => ref.startsWith(folder));
  const listed = splitLines(attempt.stdout).map((line) => line.split("\t"));
  return new Map(listed.flatMap(([id = "", ref = ""]) => (isOurs(ref) ? [[ref, id]] : [])));
}

/** Fetches the ref's last commit and none before it: those hold forgotten records. Undefined if it has just gone. */
export async function fetchTip(connection: Connection, ref: string): Promise<string | undefined> {
  const flags = ["--depth=1", "--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  const attempt = await run(connection, ["fetch", ...flags, REMOTE_ALIAS, `+${ref}:${LOCAL_TIP}`], TRANSFER_TIMEOUT_MS);
  if (attempt.status === 0) return runGit(connection.git, ["rev-parse", "--verify", `${LOCAL_TIP}^{commit}`]).trim();
  if (attempt.stderr.includes("couldn't find remote ref")) return undefined;
  throw remoteFailure(connection, "cannot fetch from", attempt);
}

/** Moves the remote's ref from `parent` to its child `commit`. */
export async function pushCommit(
  connection: Connection,
  ref: string,
  commit: string,
  parent: string | undefined,
): Promise<PushResult> {
  // This is always a fast-forward. The lease only narrows it: a plain push would restore a ref deleted meanwhile.
  const onlyFromParent = `--force-with-lease=${ref}:${parent ?? ""}`;
  const flags = ["--porcelain", "--progress", "--no-verify", "--no-signed", "--no-follow-tags", onlyFromParent];
  const args = ["push", ...flags, "--recurse-submodules=no", REMOTE_ALIAS, `${commit}:${ref}`];
  const attempt = await run(connection, args, TRANSFER_TIMEOUT_MS);
  if (attempt.status === 0) return { kind: "pushed" };

  const verdict = /^!\t\S+\t(.*)/m.exec(attempt.stdout)?.[1];
  const words = `${verdict ?? ""}\n${attempt.stderr}`;
  const failure =
    verdict === undefined
      ? remoteFailure(connection, "cannot push to", attempt)
      : new Failure("remote_failed", `${connection.remote.name} rejected ${ref}`, {
          causes: causesOf(connection, words),
          hint: `nothing is lost; ${wayPastRefusal(ref, words)}, name another remote, or use \`majordomus export\``,
        });
  // The second is how an empty repository of the other kind fails in older versions of git.
  if (/hash algorithm|unexpected capabilities\^/.test(words)) return { kind: "other_format", failure };
  return { kind: /cannot lock|failed to (?:lock|update)|stale info/.test(words) ? "contended" : "failed", failure };
}

function wayPastRefusal(ref: string, words: string): string {
  if (/committer|author\b|e-?mail|majordomus\.invalid/i.test(words))
    return "commit as yourself with `git config majordomus.commitAsSelf true`";
  if (ref.startsWith(BRANCH_PREFIX)) return "have the branches majordomus/* allowed there";
  return "if it takes only branches use `majordomus sync --as-branch`; or have refs/majordomus/* allowed there";
}

function run(connection: Connection, args: readonly string[], timeoutMs: number): Promise<Attempt> {
  const { git, isBackground, onProgress } = connection;
  return runUnattended(git, args, { timeoutMs: timeoutMs * (isBackground ? BACKGROUND_SHARE : 1), onProgress });
}

function remoteFailure(connection: Connection, what: string, { stderr }: Attempt): Failure {
  const { name, location } = connection.remote;
  return new Failure("remote_failed", `${what} ${name}${name === location ? "" : ` (${location})`}`, {
    causes: causesOf(connection, stderr),
    hint: NEEDS_LOGIN.test(stderr)
      ? "nothing is lost; sync never prompts, so let `git push` work without one (a credential helper, ssh-agent, a known host key)"
      : "nothing is lost; check the network, the remote's URL and your rights there, then sync again",
  });
}

function causesOf({ remote }: Connection, words: string): string[] {
  return splitLines(hideCredentials(words, remote.urls))
    .map((line) => shorten(line.trim(), 300))
    .filter((line) => !/^(?:|remote:|hint:.*|error: failed to push some refs.*)$/.test(line))
    .slice(0, MAX_CAUSES);
}
