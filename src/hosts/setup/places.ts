import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { HOSTS, type Host } from "../../base/conversation";
import type { Environment } from "../../base/world";
import type { Checkout } from "../../git/checkout";
import { homeOf, IS_WINDOWS } from "../../system/process";
import { findProgram } from "../../system/programs";
import { claude } from "../claude/config";
import { codex } from "../codex/config";
import { copilot } from "../copilot/config";
import { cursor } from "../cursor/config";
import { gemini } from "../gemini/config";
import { opencode } from "../opencode/config";
import type { ConfigEntry, Place, Program, SetupAdapter } from "./entry";

export const SETUP_ADAPTERS: Record<Host, SetupAdapter> = { claude, codex, gemini, copilot, opencode, cursor };

export function entriesOf(host: Host, place: Place): ConfigEntry[] {
  const { hasLocalScope, entries } = SETUP_ADAPTERS[host];
  return place.scope === "local" && !hasLocalScope ? [] : entries(place);
}

/** The hosts on PATH, and those that have left a trace in the project. */
export function findHosts(root: string | undefined, env: Environment): Host[] {
  return HOSTS.filter((host) => {
    const { programs, traces } = SETUP_ADAPTERS[host];
    const isInProject = root !== undefined && traces.some((trace) => existsSync(join(root, trace)));
    return isInProject || programs.some((program) => findProgram(program, env) !== undefined);
  });
}

export function userPlace(env: Environment): Place {
  const home = homeOf(env);
  return { scope: "user", root: home, home, env, program: ownProgram() };
}

export function worktreePlace(scope: "project" | "local", { root, commonDir }: Checkout, env: Environment): Place {
  const place = { scope, root, home: homeOf(env), env };
  const mainRoot = basename(commonDir) === ".git" ? dirname(commonDir) : root;
  return scope === "project" ? place : { ...place, mainRoot, program: ownProgram() };
}

/** A program that committed hooks need, if PATH lacks it, or has it only by a shell's start-up files, as with nvm. */
export function troubleOnPath(env: Environment): { program: string; isMissing: boolean } | undefined {
  const paths = new Map(["majordomus", "node"].map((name) => [name, findProgram(name, env)]));
  for (const [name, path] of paths) if (path === undefined) return { program: name, isMissing: true };
  const folders = IS_WINDOWS ? [] : [homeOf(env) + sep, "/opt/homebrew/", "/home/linuxbrew/"];
  const program = [...paths.values()].find((path) => folders.some((folder) => path?.startsWith(folder)));
  return program === undefined ? undefined : { program, isMissing: false };
}

/** With slashes, which Windows takes too and no shell mistakes. All our bundles lie in one folder. */
function ownProgram(): Program {
  const withSlashes = (path: string): string => path.replaceAll(sep, "/");
  return { node: withSlashes(process.execPath), script: withSlashes(join(__dirname, "majordomus.js")) };
}
