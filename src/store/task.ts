import { listField, listLines, quoted, readFields, scalar, textField } from "../base/fields";

export const ACTIVE = "active";
export const HANDED_OVER = "handed_over";

export interface Task {
  id: string;
  task: string;
  profile: string;
  owner: string;
  scope: string[];
  started_at: string;
  checkpoint_at: string;
  outcome: string;
  repository_id: string;
  worktree: string;
  branch: string;
  head: string;
  working_tree: string;
}

/** The only two fields that ever change. */
export type TaskChange = Partial<Pick<Task, "checkpoint_at" | "outcome">>;

const LINE_WITH_COMMENT = /^(\w+:[ \t]+(?:"(?:[^"\\]|\\.)*"|[^\s"#]\S*))[ \t]+#.*$/gm;

export function formatTask(task: Task): string {
  return [
    `id: ${scalar(task.id)}`,
    `task: ${quoted(task.task)}`,
    `profile: ${scalar(task.profile)}`,
    `owner: ${quoted(task.owner)}`,
    ...listLines("scope", task.scope),
    `started_at: ${task.started_at}`,
    `checkpoint_at: ${task.checkpoint_at}`,
    `outcome: ${task.outcome}`,
    `repository_id: ${scalar(task.repository_id)}`,
    `worktree: ${scalar(task.worktree)}`,
    `branch: ${scalar(task.branch)}`,
    `head: ${scalar(task.head)}`,
    `working_tree: ${task.working_tree}`,
    "",
  ].join("\n");
}

/** Undefined when the text lacks an id or an outcome. People edit this file, so comments are allowed for. */
export function parseTask(source: string): Task | undefined {
  const fields = readFields(source.replace(/^\ufeff/, "").replace(LINE_WITH_COMMENT, "$1"));
  const text = (key: string): string => textField(fields, key) ?? "";
  const word = (key: string): string =>
    text(key)
      .trim()
      .replace(/^'(.*)'$/, "$1");
  if (word("id") === "" || word("outcome") === "") return undefined;
  return {
    id: word("id"),
    task: text("task"),
    profile: word("profile"),
    owner: text("owner"),
    scope: listField(fields, "scope") ?? [],
    started_at: word("started_at"),
    checkpoint_at: word("checkpoint_at"),
    outcome: word("outcome"),
    repository_id: text("repository_id"),
    worktree: text("worktree"),
    branch: text("branch"),
    head: word("head"),
    working_tree: word("working_tree"),
  };
}

/** Replaces values in place, so that every other byte survives and no key is added. */
export function changeTask(source: string, change: TaskChange): string {
  return Object.entries(change).reduce(
    (text, [key, value]) => text.replace(new RegExp(`^${key}:(?:[ \\t]+[^\\s#]\\S*)?`, "m"), `${key}: ${value}`),
    source,
  );
}

/** The paths that lie in both scopes. A folder holds what is under it; an empty scope claims nothing. */
export function sharedScope(left: readonly string[], right: readonly string[]): string[] {
  const shared = new Set<string>();
  for (const one of left.map(plainPath)) {
    for (const other of right.map(plainPath)) {
      if (holds(one, other)) shared.add(other);
      else if (holds(other, one)) shared.add(one);
    }
  }
  return [...shared];
}

/** People edit the task file, and write a folder as `./lib/` or `lib/**`. */
function plainPath(path: string): string {
  const parts = path.trim().split("/");
  while (/^\**$/.test(parts.at(-1) ?? "end")) parts.pop();
  return parts.filter((part) => part !== "" && part !== ".").join("/") || ".";
}

function holds(folder: string, path: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}
