// A call's arguments, and the worktree that they name.
import * as v from "valibot";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { firstLines, shorten, type JsonObject } from "../base/text";
import type { World } from "../base/world";
import { readCheckout } from "../git/checkout";
import { findWorktree, leadsTo, worktreeRootsOf, type Worktree } from "../git/worktrees";
import { realPath } from "../store/workspace";

/** Each message says what the value must be. */
const TYPES = {
  string: v.string("a string"),
  boolean: v.boolean("true or false"),
  integer: v.message(v.pipe(v.number(), v.safeInteger()), "a whole number"),
  array: v.message(v.array(v.string()), "a list of strings"),
};

/** JSON Schema, in only the keywords that every model provider accepts. */
interface Parameter {
  type: keyof typeof TYPES;
  description: string;
  required?: true;
  minimum?: number;
  items?: { type: "string" };
}

export type Parameters = Record<string, Parameter>;

export type ArgumentsOf<P extends Parameters> = {
  [Name in keyof P]:
    v.InferOutput<(typeof TYPES)[P[Name]["type"]]> | (P[Name] extends { required: true } ? never : undefined);
};

export function checkedArguments<P extends Parameters>(parameters: P, given: JsonObject): ArgumentsOf<P> {
  const names = Object.keys(parameters);
  const refusal = (message: string): Failure =>
    new Failure("usage", message, { hint: `call it again; its arguments are ${names.join(", ")}` });
  // Passing over `repo` or `worktre` would store the note in another place than the model meant.
  for (const stray of Object.keys(given).filter((name) => !names.includes(name))) {
    const guess = nearest(stray, names);
    throw refusal(`unknown argument "${shorten(stray, 100)}"${guess ? `; did you mean "${guess}"?` : ""}`);
  }
  const checked: JsonObject = {};
  for (const [name, { type, required, minimum }] of Object.entries(parameters)) {
    // Some models fill in every argument, with null or "" for those that they mean to leave out.
    const value = given[name] ?? undefined;
    if (!required && (value ?? "") === "") continue;
    if (value === undefined) throw refusal(`"${name}" is missing`);
    const [issue] = v.safeParse(TYPES[type], value).issues ?? [];
    if (issue || Number(value) < (minimum ?? -Infinity))
      throw refusal(`"${name}" must be ${issue?.message ?? `${minimum ?? 0} or more`}`);
    checked[name] = value;
  }
  return checked as ArgumentsOf<P>;
}

/**
 * The folder of one call: the `named` worktree, or else `cwd`. Once the worktree that the server began in is removed,
 * the others can still be named. Only with `anyWillDo` does one stand in unasked, since it is on another branch.
 */
export function folderOfCall(
  { cwd, env }: World,
  start: Worktree | undefined,
  named?: string,
  anyWillDo = false,
): string {
  const isGone = start && !leadsTo(start.root, start.commonDir);
  if (!named && !isGone) return start && !existsSync(cwd) ? start.root : cwd;
  const { commonDir } = (isGone ? start : findWorktree(cwd)) ?? start ?? readCheckout(cwd, env);
  const roots = worktreeRootsOf(commonDir).flatMap((root) => (leadsTo(root, commonDir) && realPath(root)) || []);
  const found = named ? findWorktree(resolve(cwd, named)) : undefined;
  // A copy of a linked worktree leads to the repository too, but git does not list it.
  if (found?.commonDir === commonDir && (found.gitDir === commonDir || roots.includes(found.root))) return found.root;
  if (!named && anyWillDo && roots[0]) return roots[0];
  const message = named ? `${named} is not in a worktree of this repository` : `this server's worktree is gone: ${cwd}`;
  throw new Failure(found ? "other_repository" : "not_found", message, {
    causes: firstLines(roots.map((root) => `worktree ${root}`)),
    hint: roots[0] ? "call again with `worktree` set to the one that you work in" : "start the server anew",
  });
}
