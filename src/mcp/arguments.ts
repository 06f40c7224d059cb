// A call's arguments, and the worktree that they name. A tool's parameters are described once: its JSON Schema, its
// check and its handler's types are made from that.
import * as v from "valibot";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure } from "../base/failure";
import { nearest } from "../base/nearest";
import { firstLines, shorten } from "../base/text";
import type { World } from "../base/world";
import { readCheckout } from "../git/checkout";
import { readingGit } from "../git/run";
import { leadsTo, worktreeRoots, type Worktree } from "../git/worktrees";
import { openWorkspace, realPath, worktreeStores } from "../store/workspace";

interface Values {
  string: string;
  boolean: boolean;
  integer: number;
  array: string[];
}

export interface Parameter {
  type: keyof Values;
  description: string;
  required?: true;
  minimum?: number;
}

export type Parameters = Readonly<Record<string, Parameter>>;

export type ArgumentsOf<P extends Parameters> = {
  [Name in keyof P]: Values[P[Name]["type"]] | (P[Name]["required"] extends true ? never : undefined);
};

/** Only keywords that every model provider accepts. */
export function inputSchema(parameters: Parameters): { type: "object" } & Record<string, unknown> {
  const entries = Object.entries(parameters);
  const properties = entries.map(([name, { type, description, minimum }]): [string, object] => [
    name,
    { type, description, minimum, items: type === "array" ? { type: "string" } : undefined },
  ]);
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: entries.filter(([, { required }]) => required).map(([name]) => name),
  };
}

export function checkedArguments<P extends Parameters>(parameters: P, given: Record<string, unknown>): ArgumentsOf<P> {
  const names = Object.keys(parameters);
  const refusal = (message: string): Failure =>
    new Failure("usage", message, { hint: `call it again; its arguments are ${names.join(", ")}` });
  // Passing over `repo` or `worktre` would store the note in another place than the model meant.
  const stray = Object.keys(given).find((name) => !names.includes(name));
  if (stray !== undefined) {
    const guess = nearest(stray, names);
    throw refusal(`unknown argument "${shorten(stray, 100)}"${guess ? `; did you mean "${guess}"?` : ""}`);
  }
  const checked = Object.entries(parameters).map(([name, parameter]) => {
    // Some models fill in every argument, with null or "" for those that they mean to leave out.
    const value = given[name] === "" && !parameter.required ? undefined : (given[name] ?? undefined);
    if (value === undefined && parameter.required) throw refusal(`"${name}" is missing`);
    const wanted = value === undefined ? undefined : v.safeParse(schemaOf(parameter), value).issues?.[0].message;
    if (wanted !== undefined) throw refusal(`"${name}" must be ${wanted}`);
    return [name, value];
  });
  return Object.fromEntries(checked) as ArgumentsOf<P>;
}

/** Each message says what the value must be. */
function schemaOf({ type, minimum = 0 }: Parameter): v.GenericSchema {
  const number = v.pipe(v.number(), v.safeInteger(), v.minValue(minimum));
  return {
    string: v.string("a string"),
    boolean: v.boolean("true or false"),
    array: v.message(v.array(v.string()), "a list of strings"),
    integer: v.message(number, `a whole number of ${minimum} or more`),
  }[type];
}

const MAX_NAMED = 10;

/** The worktree that a long-lived server began in, if any. */
export type Start = Worktree | undefined;

/**
 * The world of one call: in the `named` worktree, or else where the server began. Once that is removed, the others
 * can still be named. Only with `anyWillDo` does one stand in unasked, since it is on another branch.
 */
export function inWorktree(world: World, start: Start, named: string | undefined, anyWillDo = false): World {
  let { cwd } = world;
  if (start && !leadsTo(start.root, start.commonDir)) {
    const { root, commonDir } = start;
    const left = existsSync(commonDir)
      ? worktreeRoots(readingGit(commonDir, world.env)).filter((each) => leadsTo(each, commonDir))
      : [];
    if (left[0] === undefined || !(named ?? anyWillDo)) {
      throw new Failure("not_found", `the worktree that this server started in is gone: ${root}`, {
        causes: listed(left),
        hint: left.length > 0 ? "call again with `worktree` set to the one that you work in" : "start the server anew",
      });
    }
    cwd = left[0];
  } else if (start && !existsSync(cwd)) cwd = start.root;
  return { ...world, cwd: named ? ownWorktree({ ...world, cwd }, named) : cwd };
}

/** The root of the worktree that holds `path`, which must be a worktree of the repository that `world` is in. */
function ownWorktree(world: World, path: string): string {
  const workspace = openWorkspace(world);
  const roots = worktreeStores(workspace).map(({ root }) => root);
  const found = placeOf(resolve(world.cwd, path), world);
  // Both are needed: git lists a worktree whose folder is now another repository's, and not a copy of a worktree.
  if (found && roots.includes(found.root) && found.commonDir === realPath(workspace.store.commonDir)) return found.root;
  throw new Failure(found ? "other_repository" : "not_found", `${path} is not in a worktree of this repository`, {
    causes: listed(roots),
    hint: "give the path of one of these",
  });
}

function listed(roots: readonly string[]): string[] {
  const lines = roots.map((root) => `worktree ${root}`);
  return firstLines(lines, MAX_NAMED);
}

function placeOf(folder: string, { env }: World): { root: string; commonDir: string | undefined } | undefined {
  try {
    const { root, commonDir } = readCheckout(folder, env);
    return { root, commonDir: realPath(commonDir) };
  } catch (error) {
    if (error instanceof Failure && error.code === "not_a_worktree") return undefined;
    throw error;
  }
}
