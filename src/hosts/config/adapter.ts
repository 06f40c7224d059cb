import type { HookEvent, Host } from "../../base/hosts";
import type { Environment } from "../../base/world";

export type Scope = "project" | "user";

export type Place = { scope: "project"; root: string } | { scope: "user"; home: string; env: Environment };

/** Something of ours in one file. A file's text is undefined when there is no such file. */
export interface ConfigEntry {
  path: string;
  purpose: "hooks" | "mcp" | "instructions";
  /** Leaves alone what is there already, also when the user has edited it. */
  add: (text: string | undefined) => string;
  /** Takes out what `add` put in. */
  remove: (text: string) => string | undefined;
  isIn: (text: string) => boolean;
}

/** Where one host keeps its configuration, and what ours is in it. */
export interface SetupAdapter {
  /** Its programs, as PATH would hold them. */
  programs: readonly string[];
  /** Paths that show that a project uses it. */
  traces: readonly string[];
  entries: (place: Place) => ConfigEntry[];
  /** What only the user can do. */
  nextSteps: (scope: Scope) => string[];
}

/** In seconds. Generous, because `git status` is slow in a large repository with a cold cache. */
export const HOOK_TIMEOUT = 30;

export function hookCall(event: HookEvent, host: Host): string {
  return `majordomus hook ${event} --host ${host}`;
}

/**
 * Silent and successful where we are not installed: Gemini takes exit 127 for a refusal, and tries again without end.
 * It reads the same in sh, zsh and fish. It must never change, because Codex would ask for a new review.
 */
export function hookCommand(event: HookEvent, host: Host): string {
  return `command -v majordomus >/dev/null && ${hookCall(event, host)} || true`;
}

/** The text of a file cannot take our entry. */
export class UnfitFile extends Error {}
