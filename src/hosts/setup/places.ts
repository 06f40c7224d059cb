import { basename, dirname, join, sep } from "node:path";
import type { Environment } from "../../base/world";
import type { Checkout } from "../../git/checkout";
import { homeOf, IS_WINDOWS } from "../../system/process";
import { findProgram } from "../../system/programs";
import type { Place, Program } from "../config/adapter";

export function userPlace(env: Environment): Place {
  const home = homeOf(env);
  return { scope: "user", root: home, home, env, program: ownProgram() };
}

export function worktreePlace(scope: "project" | "local", { root, commonDir }: Checkout, env: Environment): Place {
  const place = { scope, root, home: homeOf(env), env };
  const mainRoot = basename(commonDir) === ".git" ? dirname(commonDir) : root;
  return scope === "project" ? place : { ...place, mainRoot, program: ownProgram() };
}

/** Of the programs that a portable line needs, those that this PATH lacks. */
export function missingFromPath(env: Environment): string[] {
  return ["majordomus", "node"].filter((name) => findProgram(name, env) === undefined);
}

/** One of those programs, if it lies where only a shell's start-up files put it on PATH, as with nvm or Homebrew. */
export function onShellPathOnly(env: Environment): string | undefined {
  const folders = IS_WINDOWS ? [] : [homeOf(env) + sep, "/opt/homebrew/", "/home/linuxbrew/"];
  return ["majordomus", "node"]
    .map((name) => findProgram(name, env))
    .find((path) => folders.some((folder) => path?.startsWith(folder)));
}

/** With slashes, which Windows takes too and no shell mistakes. All our bundles lie in one folder. */
function ownProgram(): Program {
  const withSlashes = (path: string): string => path.replaceAll(sep, "/");
  return { node: withSlashes(process.execPath), script: withSlashes(join(__dirname, "majordomus.js")) };
}
