import { randomBytes } from "node:crypto";
import { formatRecord } from "../../src/store/record";
import { recordId, stampOfTime } from "../../src/store/record";
import { note, VAULT } from "../support/sandbox";

/** Puts a record on a shelf of the vault, as if it had come from elsewhere. */
export function shelve(repo, shelf, fields, text = note()) {
  const header = {
    schema_version: 1,
    created_at: new Date().toISOString().slice(0, 19) + "Z",
    task_id: "none",
    profile: "none",
    owner: "tester",
    repository_id: "/laptop/shop/.git",
    worktree: "/laptop/shop",
    head: fields.head ?? repo.git("rev-parse", "HEAD"),
    working_tree: "clean",
    changed_files: [],
    ...fields,
  };
  const stamp = stampOfTime(Date.parse(header.created_at));
  const id = recordId(stamp, header.branch, header.head, randomBytes(8).toString("hex"));
  repo.write({ [`${VAULT}/records/${shelf}/${id}.md`]: formatRecord(header, text) });
  return id;
}

export const next = (action) => note("fix it", "half done", action);

export const rows = (repo, ...args) => repo.json("board", ...args).threads;

export const rowOf = (repo, branch) => rows(repo, "--all").find((row) => row.branch === branch);

export const statuses = (repo) => Object.fromEntries(rows(repo, "--all").map((row) => [row.branch, row.status]));

/** A new branch in a worktree of its own, with one commit. */
export function branchOut(repo, branch, folder = branch.replaceAll("/", "_")) {
  const worktree = repo.worktree(folder, "-b", branch);
  worktree.commit({ [`${folder}.txt`]: "one\n" }, branch);
  return worktree;
}

export function removeWorktree(repo, worktree) {
  repo.git("worktree", "remove", "--force", worktree.root);
}
