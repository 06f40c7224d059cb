import { existsSync } from "node:fs";
import { join } from "node:path";
import { HOSTS, type Host } from "../../base/conversation";
import type { Environment } from "../../base/world";
import { findProgram } from "../../system/programs";
import { claude } from "../claude/config";
import { codex } from "../codex/config";
import { copilot } from "../copilot/config";
import { cursor } from "../cursor/config";
import { gemini } from "../gemini/config";
import { opencode } from "../opencode/config";
import type { ConfigEntry, Place, SetupAdapter } from "./adapter";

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
