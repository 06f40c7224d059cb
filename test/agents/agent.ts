// Calls the hooks as a host would, at a chosen minute of one day.
import { expect } from "vitest";
import { note, type Repo, type RunOptions } from "../support/sandbox";

export const ACTIVITY = ".git/majordomus/agents";
/** Later than any reflog entry that a test makes, so that no record seems older than its branch. */
const START = Date.UTC(2100, 0, 1);

export const DAY = 24 * 60;
/** Claude Code's stop at a usage limit. */
export const LIMIT = { hook_event_name: "StopFailure", error: "rate_limit" };
export const saying = (text: string) => ({ last_assistant_message: text });

export const minute = (count: number) => ({ MAJORDOMUS_NOW: new Date(START + count * 60_000).toISOString() });

/** Holds each run to what every hook promises, and returns its JSON, if it printed any. */
export function hook(repo: Repo, args: string[], options: RunOptions) {
  const { status, stdout, stderr } = repo.run("hook", ...args, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout === "" ? undefined : JSON.parse(stdout);
}

export function agent(repo: Repo, id = "one", host = "codex", env: RunOptions["env"] = {}) {
  const call = (event: string, at: number, payload: object) =>
    hook(repo, [event, "--host", host], {
      input: JSON.stringify({ session_id: id, cwd: repo.root, ...payload }),
      env: { ...minute(at), ...env },
    });
  const marks = {
    codex: { CODEX_THREAD_ID: id, CODEX_SESSION_ID: id },
    claude: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: id },
  }[host];
  const shell = (at: number) => ({ ...minute(at), ...marks, ...env });
  return {
    call,
    /** A command in its shell. */
    run: (at: number, ...args: string[]) => repo.run(...args, { env: shell(at) }),
    json: (at: number, ...args: string[]) => repo.json(...args, { env: shell(at) }),
    handOver: (at: number, text = note(), ...args: string[]) => repo.handOver(text, ...args, { env: shell(at) }),
    /** A whole turn, whose edits are made through the shell. */
    turn: (at: number, prompt: string, files: Record<string, string | null> = {}, end: object = {}) => {
      const told = call("prompt", at, { prompt });
      repo.write(files);
      if (Object.keys(files).length > 0) call("tool", at, { tool_name: "Bash", tool_input: { command: "edit" } });
      call("stop", at + 0.5, { stop_hook_active: false, ...end });
      return told?.hookSpecificOutput?.additionalContext;
    },
    start: (at: number, source = "startup"): string =>
      call("start", at, { source })?.hookSpecificOutput?.additionalContext,
    prompt: (at: number, prompt?: string) => call("prompt", at, { prompt }),
    /** Writes the files, as a tool call that names them. */
    edit: (at: number, files: Record<string, string>, payload: object = {}) => {
      repo.write(files);
      const toolCall = (path: string) =>
        host === "codex"
          ? {
              tool_name: "apply_patch",
              tool_input: { command: `*** Begin Patch\n*** Update File: ${path}\n*** End Patch` },
            }
          : { tool_name: host === "gemini" ? "write_file" : "Write", tool_input: { file_path: repo.path(path) } };
      return Object.keys(files).map((path) => call("tool", at, { ...toolCall(path), ...payload }))[0];
    },
    stop: (at: number, payload: object = {}) => call("stop", at, { stop_hook_active: false, ...payload }),
  };
}

export function handOver(repo: Repo, at: number, text = note(), env: RunOptions["env"] = {}) {
  return repo.handOver(text, { env: { ...minute(at), ...env } });
}

export function briefing(repo: Repo, at: number, ...args: string[]): string {
  return repo.json("briefing", ...args, { env: minute(at) }).briefing;
}

/** The board's rows, the newest first. */
export function rows(repo: Repo, at: number, ...args: string[]) {
  const { threads } = repo.json("board", ...args, { env: minute(at) });
  return threads.sort((left, right) => right.updated_at.localeCompare(left.updated_at));
}

/** The files that each thread has changed, by its name. */
export function changed(repo: Repo, at: number) {
  return Object.fromEntries(
    rows(repo, at, "--all").flatMap((row) => (row.files.length ? [[row.objective, row.files]] : [])),
  );
}

/** The first `majordomus VERB …` that a text prints, as arguments. */
export function printed(text: string, verb: string): string[] {
  return new RegExp(`majordomus (${verb}[^\`\\n]*)`).exec(text)![1].split(" ");
}

export function policy(repo: Repo, line: string) {
  repo.commit({ ".ai/repo/policy.yaml": `handover:\n  ${line}\n` });
}

/** All that the hooks have stored of conversations. */
export function storedJournals(repo: Repo) {
  return repo
    .list(`${ACTIVITY}/journals`)
    .map((name) => repo.read(`${ACTIVITY}/journals/${name}`))
    .join("");
}
