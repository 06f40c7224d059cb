// The lines that `setup` installs, in each shell that a host may give them to, and wrapped as that host wraps them.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { findProgram } from "../../src/system/programs";
import { HOSTS, installCopy, startLines, startPayload } from "../agents/installed";
import { note, test, type Repo } from "../support/sandbox";

const NEXT_ACTION = "dokončit 認証";
const SILENT = { status: 0, stdout: "", stderr: "" };
const BRIEFED = { status: 0, stdout: expect.stringContaining(NEXT_ACTION), stderr: "" };

function programPath(name: string) {
  const path = findProgram(name, process.env);
  if (!path) throw new Error(`${name} is not on PATH: .ci/run installs it`);
  return path;
}

function inPowerShell(host: string, line: string, input: string) {
  const pwsh = [programPath("pwsh"), "-NoProfile", "-NonInteractive", "-Command"];
  if (host === "gemini")
    return { command: [...pwsh, `${line}; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }`], input };
  if (host !== "cursor") return { command: [...pwsh, line], input };
  return { command: [...pwsh, `$OutputEncoding = [Text.Encoding]::UTF8; '${input}' | & { $input | ${line} }`] };
}

const envWith = (folders: string[]) => ({
  PATH: folders.join(delimiter),
  POWERSHELL_TELEMETRY_OPTOUT: "1",
  POWERSHELL_UPDATECHECK: "Off",
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
  DOTNET_ROOT: process.env.DOTNET_ROOT,
});

function expectStarts(shell: string, repo: Repo, place: Repo, folders: string[], expected: object) {
  const env = envWith(folders);
  for (const [host, { posix, windows }] of Object.entries(startLines(place))) {
    const payload = startPayload(repo, host);
    const { command, input } =
      shell === "pwsh"
        ? inPowerShell(host, windows, payload)
        : { command: [programPath(shell), "-c", posix], input: payload };
    expect(repo.exec(command, { input, env, cwd: ".." }), host).toMatchObject(expected);
  }
}

test.for(["pwsh", "bash", "zsh", "fish"])("every host's line works in %s", (shell, { repo, sandbox }) => {
  const [home, git] = [sandbox.at("home"), join(sandbox.dir, "git")];
  mkdirSync(git);
  symlinkSync(programPath("git"), join(git, "git"));
  // As npm installs it on Windows, where running it is forbidden by default.
  writeFileSync(join(sandbox.bin, "majordomus.ps1"), "throw 'scripts are disabled'", { mode: 0o644 });
  repo.json("setup", ...HOSTS);
  repo.handOver(note("fix it", "half done", NEXT_ACTION));
  expectStarts(shell, repo, repo, [sandbox.bin, git], BRIEFED);
  expectStarts(shell, repo, repo, [git], SILENT);

  const copy = installCopy(repo, "Jo's [x86] tools & é");
  copy.run("setup", ...HOSTS, "--user");
  expectStarts(shell, repo, home, [git], BRIEFED);
  rmSync(copy.folder, { recursive: true });
  expectStarts(shell, repo, home, [sandbox.bin, git], BRIEFED);
});

test.for(["pwsh", "sh", "bash", "zsh"])(
  "Cursor's wrapper for %s gets one briefing from two files",
  (shell, { repo }) => {
    repo.json("setup", ...HOSTS);
    repo.json("setup", ...HOSTS, "--user");
    repo.handOver(note("fix it", "half done", NEXT_ACTION));
    // The clock stands still, so that a slow shell does not make the second hook a start of its own.
    const asCursor = { CURSOR_VERSION: "2.4", MAJORDOMUS_NOW: new Date().toISOString() };
    const env = { ...envWith([repo.sandbox.env.PATH ?? ""]), ...asCursor };
    for (const place of [repo, repo.sandbox.at("home")]) {
      const { claude, cursor } = startLines(place);
      const payload = startPayload(repo);
      const [borrowed, own] = [claude, cursor].map(({ posix, windows }) => {
        const inShell = [programPath(shell), "-c", `${posix} <<'CURSOR_HOOK_EOF'\n${payload}\nCURSOR_HOOK_EOF`];
        return repo.exec(shell === "pwsh" ? inPowerShell("cursor", windows, payload).command : inShell, {
          env,
          cwd: "..",
        });
      });
      expect(borrowed).toMatchObject({
        ...BRIEFED,
        stdout: expect.stringMatching(/^{"additional_context":.*dokončit/),
      });
      expect(own).toMatchObject(SILENT);
    }
  },
);

test("PowerShell reads no operator in them that its version 5.1 lacks", ({ repo, sandbox }) => {
  repo.json("setup", ...HOSTS);
  repo.json("setup", ...HOSTS, "--user");
  const lines = [repo, sandbox.at("home")].flatMap((place) => Object.values(startLines(place)));
  const listKinds =
    "$input | % { $t = $null; $null = [Management.Automation.Language.Parser]::ParseInput($_, [ref]$t, [ref]$null); $t.Kind }";
  const { stdout } = repo.exec([programPath("pwsh"), "-NoProfile", "-Command", listKinds], {
    input: lines.map(({ windows }) => windows).join("\n"),
    env: { POWERSHELL_TELEMETRY_OPTOUT: "1", DOTNET_ROOT: process.env.DOTNET_ROOT },
  });
  expect(stdout.match(/^Exit$/gm)).toHaveLength(lines.length);
  expect(stdout).not.toMatch(/AndAnd|OrOr|Question/);
});
