// Points each real client at the mock model, with telemetry and updates off.
import { execFile } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Repo } from "../../support/sandbox";
import { programOf } from "./install.mjs";
import { MODEL_URL } from "./mock-model.mjs";

export const CLIENTS = ["claude", "codex", "gemini", "copilot", "opencode"] as const;
export type Client = (typeof CLIENTS)[number];

interface Profile {
  /** Files under the scratch home: what a user who trusts `projects` would have. */
  settings: (projects: string[]) => Record<string, string | object>;
  env: Record<string, string>;
  /** The arguments of one turn without a terminal, in which the user allows edits, `majordomus` and our MCP tools. */
  headless: (prompt: string, resume: string[]) => string[];
  /** Those that go on with the conversation of this id, or else with the last. */
  resume: (id?: string) => string[];
  /** The calls of its own tools that run a command, and that make a file. */
  shell: (command: string) => Step;
  create: (path: string, content: string) => Step;
}

const KEY = "dummy";
const description = "run it";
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
    headless: (prompt, resume) => [...resume, "-p", prompt, "--allowedTools", "mcp__majordomus", "Write", "Bash"],
    resume: (id) => (id ? ["--resume", id] : ["--continue"]),
    shell: (command) => ({ call: "Bash", input: { command, description } }),
    create: (file_path, content) => ({ call: "Write", input: { file_path, content } }),
  },
  codex: {
    settings: (projects) => ({
      ".codex/config.toml": [
        'model = "mock-model"',
        'sandbox_mode = "workspace-write"',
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
    headless: (prompt, resume) => ["exec", "--dangerously-bypass-hook-trust", ...resume, prompt],
    resume: (id) => ["resume", id ?? "--last"],
    // A login shell would set PATH anew.
    shell: (cmd) => ({ call: "exec_command", input: { cmd, login: false } }),
    create: (path, content) => ({
      call: "apply_patch",
      input: `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\n`,
    }),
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
    headless: (prompt, resume) => [
      ...resume,
      ...["-p", prompt, "--allowed-tools", "mcp_majordomus_*,write_file,run_shell_command(majordomus)"],
    ],
    resume: (id) => ["--resume", id ?? "latest"],
    shell: (command) => ({ call: "run_shell_command", input: { command, description } }),
    create: (file_path, content) => ({ call: "write_file", input: { file_path, content } }),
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
    headless: (prompt, resume) => [
      ...resume,
      "-p",
      prompt,
      "--allow-tool",
      "majordomus",
      "write",
      "shell(majordomus:*)",
    ],
    resume: (id) => [id ? `--resume=${id}` : "--continue"],
    shell: (command) => ({ call: "bash", input: { command, description } }),
    create: (path, file_text) => ({ call: "create", input: { path, file_text } }),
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
    headless: (prompt, resume) => ["run", ...resume, prompt],
    resume: (id) => (id ? ["--session", id] : ["--continue"]),
    shell: (command) => ({ call: "bash", input: { command, description } }),
    create: (filePath, content) => ({ call: "write", input: { filePath, content } }),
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

/** Puts the clients on PATH, and returns the environment that they need. */
export function install(repo: Repo, ...clients: Client[]): Record<string, string> {
  for (const client of clients) {
    rmSync(join(repo.sandbox.bin, client), { force: true });
    symlinkSync(programOf(client), join(repo.sandbox.bin, client));
  }
  return Object.assign({}, ...clients.map((client) => PROFILES[client].env));
}

export const occurrences = (request: string, text: string) => request.split(text).length - 1;

export const shell = (client: Client, command: string) => PROFILES[client].shell(command);
export const create = (client: Client, path: string, content = "new") => PROFILES[client].create(path, content);

/** One answer of the model: see mock-model.mjs. */
export interface Step {
  when?: string;
  opening?: string;
  api?: string;
  delay?: number;
  edit?: Record<string, string>;
  waitFor?: string;
  say?: string;
  call?: string;
  namespace?: string;
  input?: object | string;
  tokens?: number;
  headers?: Record<string, string>;
  refuse?: 400 | 429;
  isPassing?: boolean;
  resetsIn?: number;
  find?: string;
}

/** What the user does next: waits, presses each of `press`, and sends `line`. */
export interface Keys {
  /** What the screen must show first. */
  after?: string;
  /** What a step that the model has played must hold first. Surer for a reply, which a client may draw in pieces. */
  said?: string;
  /** How long either may take, where that is more than usual. */
  patience?: number;
  wait?: number;
  press?: string[];
  line?: string;
}

export interface Conversation {
  prompt?: string;
  script?: Step[];
  /** The answer to a request for a title or a summary. */
  aside?: string;
  env?: Record<string, string>;
  /** The last conversation, or the one with this id. */
  resume?: true | string;
  /** In place of the arguments of one headless turn. */
  args?: string[];
  /** Added to the arguments. */
  flags?: string[];
  /** In place of the client and its arguments: a command that starts it. */
  command?: string[];
  /** Runs the client on a terminal. It ends after the last entry. */
  keys?: Keys[];
}

export interface Transcript {
  /** The JSON of each request that the agent made. */
  requests: string[];
  stdout: string;
  stderr: string;
  status: number | string;
}

export async function converse(client: Client, repo: Repo, options: Conversation = {}): Promise<Transcript> {
  const { headless, resume, env } = PROFILES[client];
  const { keys, aside, prompt = "carry on", script = [], flags = [] } = options;
  const resumed = options.resume ? resume(options.resume === true ? undefined : options.resume) : [];
  const args = options.args ?? (keys ? resumed : headless(prompt, resumed));
  // Codex offers `apply_patch` only to a model that it knows, and from such a model it hides MCP tools behind a search.
  const model = script.some(({ call }) => call === "apply_patch") ? ["-c", "model=gpt-5.5"] : [];
  const job = {
    command: options.command ?? [programOf(client), ...args, ...model, ...flags],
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
    aside,
    keys,
  };
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const namespaces = [...asRoot, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const inside = ["sh", "-c", 'ip link set lo up && exec node "$0"', join(__dirname, "isolated-run.mjs")];
  const where = { cwd: repo.root, env: repo.sandbox.env, maxBuffer: Infinity };
  const running = promisify(execFile)("unshare", [...namespaces, ...inside], where);
  running.child.stdin?.end(JSON.stringify(job));
  const transcript: Transcript = JSON.parse((await running).stdout);
  if (transcript.status !== 0 && !script.some(({ refuse }) => refuse)) {
    throw new Error(
      `${client} ended with ${transcript.status}:\n${transcript.stdout.slice(-3000)}\n${transcript.stderr}`,
    );
  }
  return transcript;
}
