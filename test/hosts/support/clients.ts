// Points each real client at the mock model, with telemetry and updates off.
import { join } from "node:path";
import type { Repo } from "../../support/sandbox";
import { programOf } from "./install.mjs";
import { MODEL_URL } from "./mock-model.mjs";

export const CLIENTS = ["claude", "codex", "gemini", "copilot", "opencode"] as const;
export type Client = (typeof CLIENTS)[number];

interface Profile {
  /** Files under the scratch home: what a user who trusts `projects` would have. */
  settings: (projects: string[]) => Record<string, string | object>;
  env: Record<string, string>;
  /** The arguments of one turn without a terminal, in which the user allows our MCP tools. */
  headless: string[];
  /** Added to those to go on with the last conversation. */
  resume: string[];
  /** Its tool for shell commands, that tool's key for the command, and the arguments that allow `majordomus` there. */
  shell: { tool: string; key: string; allow: string[] };
}

const KEY = "dummy";
const PROMPT = "carry on";
const each = <T>(projects: string[], value: T) => Object.fromEntries(projects.map((project) => [project, value]));

const PROFILES: Record<Client, Profile> = {
  claude: {
    settings: (projects) => ({
      ".claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY] },
        projects: each(projects, { hasTrustDialogAccepted: true, enabledMcpjsonServers: ["majordomus"] }),
      },
    }),
    env: {
      ANTHROPIC_BASE_URL: MODEL_URL,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_TELEMETRY: "1",
      // Or the model would have to search for an MCP tool before it could call it.
      ENABLE_TOOL_SEARCH: "false",
      // Its guess at the next prompt would use up a step of the script.
      CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
    },
    headless: ["-p", PROMPT, "--allowedTools", "mcp__majordomus"],
    shell: { tool: "Bash", key: "command", allow: ["Bash(majordomus:*)"] },
    resume: ["--continue"],
  },
  codex: {
    settings: (projects) => ({
      ".codex/config.toml": [
        'model = "mock-model"',
        'model_provider = "mock"',
        `model_providers.mock = { name = "mock", base_url = "${MODEL_URL}/v1", wire_api = "responses", env_key = "MOCK_KEY" }`,
        `chatgpt_base_url = "${MODEL_URL}/"`,
        'cli_auth_credentials_store = "file"',
        // On a busy machine its first request would go out before the server has listed its tools.
        "mcp_optional_startup_grace_ms = 30000",
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "feedback.enabled = false",
        'otel.metrics_exporter = "none"',
        ...["plugins", "apps", "daemon_auto_start", "daemon_updates", "in_app_updates"].map(
          (feature) => `features.${feature} = false`,
        ),
        ...projects.map((project) => `projects."${project}".trust_level = "trusted"`),
        "",
      ].join("\n"),
    }),
    env: { MOCK_KEY: KEY },
    // The flag is what Codex offers in place of the review that a user gives each hook.
    headless: ["exec", "--dangerously-bypass-hook-trust", PROMPT],
    resume: ["resume", "--last"],
    shell: { tool: "exec_command", key: "cmd", allow: [] },
  },
  gemini: {
    settings: (projects) => ({
      ".gemini/settings.json": {
        model: { name: "gemini-2.5-flash" },
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      },
      ".gemini/trustedFolders.json": each(projects, "TRUST_FOLDER"),
    }),
    env: { GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_API_KEY: KEY, GEMINI_FORCE_FILE_STORAGE: "true" },
    headless: ["-p", PROMPT, "--allowed-tools", "mcp_majordomus_*"],
    resume: ["--resume", "latest"],
    shell: { tool: "run_shell_command", key: "command", allow: ["--allowed-tools", "run_shell_command(majordomus)"] },
  },
  copilot: {
    settings: (projects) => ({ ".copilot/config.json": { trustedFolders: projects } }),
    env: {
      COPILOT_PROVIDER_BASE_URL: `${MODEL_URL}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "mock-model",
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
    },
    headless: ["-p", PROMPT, "--allow-tool", "majordomus"],
    shell: { tool: "bash", key: "command", allow: ["--allow-tool", "shell(majordomus:*)"] },
    resume: ["--continue"],
  },
  opencode: {
    settings: () => ({
      ".config/opencode/opencode.json": {
        model: "mock/model",
        enabled_providers: ["mock"],
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${MODEL_URL}/v1`, apiKey: KEY },
            models: { model: { limit: { context: 200_000, output: 8000 } } },
          },
        },
        autoupdate: false,
        share: "disabled",
      },
    }),
    env: {
      ...each(
        ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((name) => `OPENCODE_DISABLE_${name}`),
        "1",
      ),
      // It installs packages beside any plugin, and waits long for a registry that does not answer.
      npm_config_registry: MODEL_URL,
      npm_config_fetch_retries: "0",
    },
    headless: ["run", PROMPT],
    shell: { tool: "bash", key: "command", allow: [] },
    resume: ["--continue"],
  },
};

/** Gives the scratch home the client's own settings. Call it before `setup --user`. */
export function signIn(client: Client, ...repos: Repo[]) {
  const settings = PROFILES[client].settings(repos.map(({ root }) => root));
  for (const [name, content] of Object.entries(settings)) {
    repos[0].sandbox.at("home").write({ [name]: typeof content === "string" ? content : JSON.stringify(content) });
  }
}

/** A signed-in client, after `majordomus setup` in the project. */
export function connect(client: Client, repo: Repo) {
  signIn(client, repo);
  repo.json("setup", client);
}

export const occurrences = (request: string, text: string) => request.split(text).length - 1;

export interface Step {
  edit?: Record<string, string>;
  say?: string;
  call?: string;
  input?: object;
  refuse?: boolean;
}

export interface Conversation {
  script?: Step[];
  env?: Record<string, string>;
  resume?: boolean;
  /** In place of a script: a command for the agent to run. */
  shell?: string;
  /** In place of the arguments of one headless turn. */
  args?: string[];
  /** Runs the client on a terminal. It ends when an entry without a `line` has been seen. */
  keys?: { after: string; line?: string }[];
}

export interface Transcript {
  /** The JSON of each request that the agent made. */
  requests: string[];
  stdout: string;
  stderr: string;
  status: number | string;
}

export function converse(client: Client, repo: Repo, { keys, ...options }: Conversation = {}): Transcript {
  const { headless, resume, shell, env } = PROFILES[client];
  const turn = options.resume ? headless.toSpliced(headless[0] === "-p" ? 0 : -1, 0, ...resume) : headless;
  // A login shell would set PATH anew.
  const input = { [shell.key]: options.shell, ...(client === "codex" ? { login: false } : { description: "run it" }) };
  const script: Step[] = options.shell ? [{ call: shell.tool, input }] : (options.script ?? []);
  const job = {
    command: [programOf(client), ...(options.args ?? (keys ? [] : turn)), ...(options.shell ? shell.allow : [])],
    env: {
      ...repo.sandbox.env,
      PWD: repo.root,
      SHELL: "/bin/bash",
      TERM: "xterm-256color",
      DO_NOT_TRACK: "1",
      // Cloud libraries would otherwise look for a metadata server.
      METADATA_SERVER_DETECTION: "none",
      AWS_EC2_METADATA_DISABLED: "true",
      ...env,
      ...options.env,
    },
    script,
    keys,
  };
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const namespaces = ["unshare", ...asRoot, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const inside = ["sh", "-c", 'ip link set lo up && exec node "$0"', join(__dirname, "isolated-run.mjs")];
  const ran = repo.exec([...namespaces, ...inside], { input: JSON.stringify(job) });
  if (ran.status !== 0) throw new Error(`cannot run ${client} in namespaces of its own: ${ran.stderr}`);
  const transcript: Transcript = JSON.parse(ran.stdout);
  if (transcript.status !== 0 && !script.some(({ refuse }) => refuse)) {
    throw new Error(
      `${client} ended with ${transcript.status}:\n${transcript.stdout.slice(-3000)}\n${transcript.stderr}`,
    );
  }
  return transcript;
}
