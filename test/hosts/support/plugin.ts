// Installs the packed package as a plugin, with each client's own commands.
import type { Repo } from "../../support/sandbox";
import { converse, signIn, type Client } from "./clients";
import { programOf } from "./install.mjs";

const PLUGIN = "majordomus@majordomus";
const fromMarketplace = (verb: string) => (folder: string) => [
  ["plugin", "marketplace", "add", folder],
  ["plugin", verb, PLUGIN],
];
const INSTALL: Record<Client, (folder: string) => string[][]> = {
  claude: fromMarketplace("install"),
  codex: fromMarketplace("add"),
  copilot: fromMarketplace("install"),
  gemini: (folder) => [["extensions", "install", folder, "--consent"]],
  opencode: (folder) => [["plugin", folder, "--global"]],
};

export async function installPlugin(client: Client, repo: Repo, folder: string) {
  signIn(client, repo, repo.sandbox.at(folder));
  const home = repo.sandbox.at("home");
  const config = ".codex/config.toml";
  if (client === "codex") home.write({ [config]: home.read(config).replace("features.plugins = false\n", "") });
  // OpenCode would wait a minute for the registry, to install its own types beside any plugin.
  const types = { dependencies: { "@opencode-ai/plugin": "*" } };
  if (client === "opencode")
    home.write({
      ".config/opencode/node_modules/.keep": "",
      ".config/opencode/package.json": JSON.stringify(types),
      ".config/opencode/package-lock.json": JSON.stringify({ packages: { "": types } }),
    });
  for (const args of INSTALL[client](folder)) await converse(client, repo, { command: [programOf(client), ...args] });
}
