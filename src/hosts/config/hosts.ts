import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadOs } from "../../base/builtins";
import { HOSTS, type Host } from "../../base/hosts";
import type { Environment } from "../../base/world";
import { findProgram } from "../../system/programs";
import type { Place, SetupAdapter } from "./adapter";
import { claude } from "../claude/config";
import { codex } from "../codex/config";
import { copilot } from "../copilot/config";
import { cursor } from "../cursor/config";
import { gemini } from "../gemini/config";
import { opencode } from "../opencode/config";

export const ADAPTERS: Record<Host, SetupAdapter> = { claude, codex, gemini, copilot, opencode, cursor };

export function userPlace(env: Environment): Place {
  return { scope: "user", home: env.HOME || loadOs().homedir(), env };
}

/** The hosts on PATH, and those that have left a trace in the project. */
export function findHosts(root: string | undefined, env: Environment): Host[] {
  return HOSTS.filter((host) => {
    const { programs, traces } = ADAPTERS[host];
    const isInProject = root !== undefined && traces.some((trace) => existsSync(join(root, trace)));
    return isInProject || programs.some((program) => findProgram(program, env) !== undefined);
  });
}
