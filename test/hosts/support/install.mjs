// The pinned clients. They are installed here and never taken from PATH, where one may be signed in.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const CACHE =
  process.env.HOSTS_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "majordomus-test-hosts");
const platform = `linux-${process.arch}`;

const PINS = {
  claude: ["@anthropic-ai/claude-code", "2.1.358", `@anthropic-ai/claude-code-${platform}/claude`],
  codex: ["@openai/codex", "0.177.3", "@openai/codex/bin/codex.js"],
  gemini: ["@google/gemini-cli", "0.72.0", "@google/gemini-cli/bundle/gemini.js"],
  copilot: ["@github/copilot", "1.0.102", `@github/copilot-${platform}/copilot`],
  opencode: ["opencode-ai", "1.19.5", `opencode-${platform}/bin/opencode`],
};

const folderOf = (host) => join(CACHE, `${host}-${PINS[host][1]}`);

export const programOf = (host) => join(folderOf(host), "node_modules", PINS[host][2]);

export default function install() {
  if (process.platform !== "linux") throw new Error("the host tests need Linux, for its network namespaces");
  for (const [host, [name, version]] of Object.entries(PINS)) {
    const folder = folderOf(host);
    // Written last, so that an interrupted install is done again.
    const marker = join(folder, "installed");
    if (existsSync(marker)) continue;
    mkdirSync(folder, { recursive: true });
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    execFileSync("npm", ["install", ...flags, `${name}@${version}`], { cwd: folder, stdio: "inherit" });
    writeFileSync(marker, "");
  }
}
