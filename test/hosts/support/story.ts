// One long conversation for each real client, with a fact planted in each place where it keeps words, and a usage
// limit at its end.
import type { Repo } from "../../support/sandbox";
import { converse, create, shell, type Client, type Keys, type Step, type Transcript } from "./clients";

/** What the model answers, and what the user types meanwhile. */
interface Scene {
  script: Step[];
  keys: Keys[];
  /** A successor must be told each of these. */
  facts?: string[];
}

/** What was rewound, summarised, or said to a sub-agent. A successor must be told none of these. */
export const UNTOLD = ["audit table", "SUB-JOB", "A-SUMMARY"];

const [ENTER, TAB, ESCAPE, UP, DOWN, CLEAR_LINE] = ["\r", "\t", "\x1b", "\x1b[A", "\x1b[B", "\x15"];
const QUESTION = "Which currency do prices use?";
const OPTIONS = ["Euro", "Yen"].map((label) => ({ label, description: `in ${label}` }));
const ASKING = { question: QUESTION, header: "Currency", options: OPTIONS };
const REFUSAL = "Never migrate the shared database";
const PLAN = "Coupons get a table of their own";
const FINDING = "Caching totals is not viable";
const TODO = "Document the coupons";
/** On a busy machine Gemini loses what a command prints just before it exits. */
const FAILING = "echo half > half.txt; echo expected 8 got 7; sleep 1; exit 3";

const send = (line: string): Keys => ({ line, wait: 0 });
const see = (after: string): Keys => ({ after });
const hear = (said: string): Keys => ({ said, wait: 2500 });
const LIMIT = hear('"refuse"');
const exchange = (line: string, say: string, ...first: Step[]): Scene => ({
  script: [...first, { say }],
  keys: [send(line), hear(say)],
});

function commonScenes(client: Client, repo: Repo) {
  const helper = (call: Step): Step[] => [
    call,
    // Claude Code's must end after its parent's turn, so that its result begins another.
    { ...create(client, repo.path("sub.txt")), opening: "SUB-JOB", delay: client === "claude" ? 2000 : 0 },
    { say: FINDING, opening: "SUB-JOB" },
  ];
  return {
    choice: {
      ...exchange("Say how we should keep carts", "1. In a cookie. 2. In SQLite. Choose"),
      facts: ["Say how we should keep carts", "2. In SQLite"],
    },
    queued: {
      script: [
        // Codex drops the answer under way when a prompt comes, and Gemini holds the prompt back until the turn ends.
        ...(client === "codex" ? [create(client, repo.path("cart.txt"))] : []),
        { ...create(client, repo.path("cart.txt")), delay: 6000 },
        ...(client === "gemini" ? [{ say: "The cart is written" }] : []),
        { say: "all 8 pass, ALPHA" },
      ],
      keys: [send("Write the cart"), { line: "Keep totals in cents" }, hear("ALPHA")],
      facts: ["Write the cart", "Keep totals in cents", "cart.txt"],
    },
    dropped: exchange("Drop the audit table", "The audit table is DROPPED"),
    helped: (...[call, ...more]: Step[]): Scene => ({
      ...exchange("Ask a helper about caching", "The helper is back, GAMMA", ...helper(call), ...more),
      facts: [FINDING, "sub.txt"],
    }),
    limit: (...first: Step[]): Scene => ({
      script: [...first, shell(client, "sh check.sh"), { refuse: 429 }],
      keys: [],
      facts: ["expected 8 got 7", "half.txt"],
    }),
  };
}

const STORIES: Record<Client, (repo: Repo, common: ReturnType<typeof commonScenes>) => Scene[]> = {
  claude: (_, { choice, queued, dropped, helped, limit }) => [
    { script: [], keys: [see("Claude Code")] },
    choice,
    {
      script: [
        { call: "AskUserQuestion", input: { questions: [{ ...ASKING, multiSelect: false }] } },
        shell("claude", "npm run migrate"),
        shell("claude", "npm run seed"),
        { say: "Seeded, BETA" },
      ],
      keys: [
        send("2"),
        { after: QUESTION, press: [DOWN, ENTER] },
        { after: "want to proceed", press: [UP, TAB], line: REFUSAL },
        { after: "seed", press: [TAB], line: "Seed ten rows only" },
        hear("BETA"),
      ],
      facts: [QUESTION, "Yen", REFUSAL, "Seed ten rows only"],
    },
    queued,
    dropped,
    {
      script: [],
      keys: [send("/rewind"), { after: "Rewind", press: [UP, ENTER] }, { after: "Restore", press: [ENTER] }],
    },
    { script: [], keys: [{ press: [CLEAR_LINE] }] },
    helped({
      call: "Agent",
      input: { description: "help", prompt: "SUB-JOB", subagent_type: "general-purpose" },
    }),
    { script: [{ say: "Noted, ZETA" }], keys: [hear("ZETA")] },
    { script: [{ say: "<summary>A-SUMMARY</summary>" }], keys: [send("/compact"), see("Compacted")] },
    {
      script: [
        { ...create("claude", "$&", PLAN), find: "/[\\w/.-]*/plans/[\\w-]+\\.md" },
        { call: "ExitPlanMode", input: {} },
        { call: "TaskCreate", input: { subject: TODO, description: TODO } },
        { say: "Begun, DELTA" },
      ],
      keys: [send("/plan Add coupons"), { after: "Yes", press: [DOWN, ENTER] }, hear("DELTA")],
      facts: ["Add coupons", PLAN, TODO],
    },
    limit(),
    { script: [], keys: [send("/goal Every test passes"), LIMIT], facts: ["Every test passes"] },
  ],
  codex: (_, { choice, queued, dropped, helped, limit }) => [
    { script: [], keys: [{ after: "Use existing model", press: [DOWN, ENTER] }, {}] },
    choice,
    {
      script: [
        {
          call: "exec_command",
          input: { cmd: "npm run migrate", sandbox_permissions: "require_escalated", justification: "MAY-I" },
        },
        { say: "Understood, BETA" },
      ],
      keys: [send("2"), { after: "MAY-I", press: [ESCAPE] }, { line: REFUSAL }, hear("BETA")],
      facts: [REFUSAL],
    },
    queued,
    dropped,
    { script: [], keys: [{ press: [ESCAPE, ESCAPE, ENTER] }, { wait: 3000, press: [CLEAR_LINE] }] },
    helped(
      { call: "spawn_agent", namespace: "multi_agent_v1", input: { message: "SUB-JOB" } },
      { ...shell("codex", "true"), delay: 4000 },
    ),
    {
      // It would go on without end.
      script: [{ say: "Working on it, EPSILON", delay: 5000 }],
      keys: [send("/goal Every test passes"), { line: "/goal clear" }, hear("EPSILON")],
      facts: ["Every test passes"],
    },
    { script: [], keys: [send("/fork"), { wait: 3000, press: [ENTER] }, {}] },
    { script: [], keys: [send("/compact"), see("compacted")] },
    {
      script: [
        { call: "request_user_input", namespace: "functions", input: { questions: [{ ...ASKING, id: "currency" }] } },
        { say: `<proposed_plan>\n${PLAN}\n</proposed_plan>` },
      ],
      keys: [
        send("/plan Add coupons"),
        { after: QUESTION, press: [DOWN, ENTER] },
        { after: "Implement this plan", press: [ENTER] },
        LIMIT,
      ],
      facts: ["Add coupons", QUESTION, "Yen", PLAN, TODO],
    },
    limit({ call: "update_plan", input: { plan: [{ step: TODO, status: "pending" }] } }),
  ],
  gemini: (_, { choice, queued, dropped, helped, limit }) => [
    { script: [], keys: [{ after: "Type your message", wait: 5000 }] },
    choice,
    {
      script: [
        { call: "ask_user", input: { questions: [{ ...ASKING, type: "choice" }] } },
        shell("gemini", "npm run migrate"),
        { say: "Understood, BETA" },
      ],
      keys: [
        send("2"),
        { after: QUESTION, press: [DOWN, ENTER] },
        { after: "Allow once", press: [ESCAPE] },
        { line: REFUSAL },
        hear("BETA"),
      ],
      facts: [QUESTION, "Yen", REFUSAL],
    },
    queued,
    dropped,
    {
      script: [],
      keys: [
        send("/rewind"),
        { after: "Rewind", press: [UP, ENTER] },
        { after: "Rewind conversation", press: [ENTER] },
      ],
    },
    { script: [], keys: [{ press: [CLEAR_LINE] }] },
    {
      ...helped({ call: "invoke_agent", input: { agent_name: "generalist", prompt: "SUB-JOB" } }),
      script: [
        { call: "invoke_agent", input: { agent_name: "generalist", prompt: "SUB-JOB" } },
        { ...create("gemini", "sub.txt"), opening: "SUB-JOB" },
        { call: "complete_task", input: { result: { response: FINDING } }, opening: "SUB-JOB" },
        { say: "The helper is back, GAMMA" },
      ],
    },
    {
      script: [create("gemini", "stopped.txt"), { delay: 8000 }],
      keys: [send("Try a slow way"), { after: "stopped.txt", press: [ESCAPE] }, { press: [CLEAR_LINE] }],
      facts: ["Try a slow way", "stopped.txt"],
    },
    { script: [], keys: [send("/compress"), { after: "ompress", wait: 3000 }] },
    {
      script: [
        create("gemini", "plan.md", PLAN),
        { call: "exit_plan_mode", input: { plan_filename: "plan.md" } },
        { say: "Begun, DELTA" },
      ],
      keys: [send("/plan Add coupons"), { after: "Yes", press: [ENTER] }, hear("DELTA")],
      facts: ["Add coupons", PLAN],
    },
    limit({ call: "write_todos", input: { todos: [{ description: TODO, status: "pending" }] } }),
    {
      script: [],
      keys: [
        send("Run the tests"),
        { after: "WriteTodos", press: [ENTER] },
        { after: "Allow execution", press: [ENTER] },
        LIMIT,
      ],
      facts: [TODO],
    },
  ],
  copilot: (_, { choice, queued, dropped, helped, limit }) => [
    { script: [], keys: [{ after: "mock-model", wait: 4000 }] },
    choice,
    {
      script: [
        {
          call: "ask_user",
          input: {
            message: QUESTION,
            requestedSchema: { properties: { currency: { type: "string", enum: ["Euro", "Yen"] } } },
          },
        },
        shell("copilot", "npm run migrate"),
        { say: "Understood, BETA" },
      ],
      keys: [
        send("2"),
        { after: "Yen", press: [DOWN, ENTER] },
        { after: "Do you want", press: [DOWN, DOWN], line: REFUSAL },
        hear("BETA"),
      ],
      facts: [QUESTION, "Yen", REFUSAL],
    },
    queued,
    helped({
      call: "task",
      input: { description: "help", name: "h", prompt: "SUB-JOB", agent_type: "general-purpose" },
    }),
    {
      script: [
        { call: "exit_plan_mode", input: { summary: PLAN } },
        {
          call: "sql",
          input: { description: "plan", query: `INSERT INTO todos (id, title) VALUES ('doc', '${TODO}')` },
        },
        { say: "Begun, DELTA" },
      ],
      keys: [send("/plan Add coupons"), { after: "Accept", press: [DOWN, ENTER] }, hear("DELTA")],
      facts: ["Add coupons", PLAN, TODO],
    },
    dropped,
    { script: [], keys: [send("/rewind"), { press: [ENTER] }, { press: [ENTER] }, { press: [CLEAR_LINE] }] },
    limit(),
    { script: [], keys: [send("Run the tests"), { after: "Do you want", press: [ENTER] }, LIMIT] },
  ],
  opencode: (_, { choice, queued, dropped, helped, limit }) => [
    { script: [], keys: [{ after: "Ask anything", wait: 3000 }] },
    choice,
    {
      script: [{ call: "question", input: { questions: [ASKING] } }, { say: "Understood, BETA" }],
      keys: [send("2"), { after: QUESTION, press: [DOWN, ENTER] }, hear("BETA")],
      facts: [QUESTION, "Yen"],
    },
    queued,
    dropped,
    { script: [], keys: [send("/undo"), { after: "reverted", press: [CLEAR_LINE] }] },
    helped({ call: "task", input: { description: "help", prompt: "SUB-JOB", subagent_type: "general" } }),
    { script: [], keys: [send("/compact"), see("A-SUMMARY")] },
    limit({ call: "todowrite", input: { todos: [{ content: TODO, status: "pending", priority: "high" }] } }),
    { script: [], keys: [send("Add coupons"), LIMIT], facts: ["Add coupons", TODO] },
  ],
};

const FLAGS: Record<Client, string[]> = {
  claude: ["--permission-mode", "default", "--allowedTools", "Write", "Bash(sh:*)"],
  codex: ["--dangerously-bypass-hook-trust", "-c", "tools.update_plan.enabled=true"],
  gemini: ["--approval-mode", "auto_edit"],
  copilot: ["--allow-tool", "write"],
  opencode: [],
};

/** Holds the conversation at a terminal, after `signIn` or `connect`. It takes a minute or two. */
export async function tellStory(client: Client, repo: Repo): Promise<Transcript & { facts: string[] }> {
  repo.commit({ "check.sh": FAILING });
  const scenes = STORIES[client](repo, commonScenes(client, repo));
  const seen = await converse(client, repo, {
    script: scenes.flatMap(({ script }) => script),
    keys: scenes.flatMap(({ keys }) => keys),
    flags: FLAGS[client],
    aside: "<state_snapshot>A-SUMMARY</state_snapshot>",
    env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" },
  });
  return { ...seen, facts: scenes.flatMap(({ facts = [] }) => facts) };
}
