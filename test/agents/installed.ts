// Reads and runs what `setup` installed.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { BIN, PROJECT, type Repo, type RunOptions } from "../support/sandbox";

export const HOSTS = ["claude", "codex", "gemini", "copilot", "opencode", "cursor"];
export const SKILLS = [".agents/skills/handover/SKILL.md", ".claude/skills/handover/SKILL.md"];

export function filesOf(place: Repo) {
  const names = place.exec(["find", ".", "-path", "./.git", "-prune", "-o", "-type", "f", "-printf", "%P\n"]).stdout;
  return Object.fromEntries(
    names
      .split("\n")
      .filter(Boolean)
      .map((name) => [name, place.read(name)]),
  );
}

/** The fixture's folders have `dot-` for a dot, so that no host loads them from this repository. */
export function releasedFiles(repo: Repo) {
  const files = Object.entries(filesOf(repo.sandbox.at(join(PROJECT, "test/fixtures/host-setup"))));
  return Object.fromEntries(files.map(([name, text]) => [name.replace(/^dot-/, "."), text]));
}

/** Throws when `doctor` finds a fault. */
export function findings(repo: Repo, options: RunOptions = {}): Record<string, string>[] {
  return repo.json("doctor", options).findings;
}

/** What npm would publish, in `folder`. */
export function unpack(folder: string) {
  mkdirSync(folder, { recursive: true });
  const flags = ["--ignore-scripts", "--silent", "--pack-destination", folder];
  const name = execFileSync("npm", ["pack", ...flags], { cwd: PROJECT, encoding: "utf8" }).trim();
  execFileSync("tar", ["-xzf", name, "--strip-components=1"], { cwd: folder });
  rmSync(join(folder, name));
}

/** Another installation, and a way to run it. */
export function installCopy(repo: Repo, name: string) {
  const folder = join(repo.sandbox.dir, name);
  cpSync(dirname(BIN), folder, { recursive: true });
  return { folder, run: (...args: string[]) => repo.exec([process.execPath, join(folder, "majordomus.js"), ...args]) };
}

/** The line of each host's hook that briefs, for a POSIX shell and for PowerShell. `place` is a project or a home. */
export function startLines(place: Repo): Record<string, { posix: string; windows: string }> {
  const hooks = (path: string) => JSON.parse(place.read(path)).hooks;
  const copilot = `${place.exists(".copilot") ? ".copilot" : ".github"}/hooks/majordomus.json`;
  const handlers = {
    claude: hooks(".claude/settings.json").SessionStart[0].hooks[0],
    codex: hooks(".codex/hooks.json").SessionStart[0].hooks[0],
    gemini: hooks(".gemini/settings.json").BeforeAgent[0].hooks[0],
    copilot: hooks(copilot).sessionStart[0],
    cursor: hooks(".cursor/hooks.json").sessionStart[0],
  };
  return Object.fromEntries(
    Object.entries(handlers).map(([host, { command, commandWindows, bash, powershell }]) => [
      host,
      { posix: command ?? bash, windows: commandWindows ?? powershell ?? command },
    ]),
  );
}

let conversations = 0;

/** Of a new conversation in `repo`. A hook that runs elsewhere briefs only if this has reached it. */
export function startPayload(repo: Repo, host?: string) {
  const id = `conversation-${conversations++}`;
  const ids = { session_id: id, sessionId: id, conversation_id: id };
  const input = JSON.stringify({ ...ids, cwd: repo.root, workspace_roots: [repo.root] });
  // Gemini is briefed at the prompt that follows its start.
  if (host === "gemini") repo.run("hook", "start", "--host", host, { input });
  return input;
}
