// Made-up transcripts of any size, for the benchmark and for the day that the build plays.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";

const OUTPUT = 'ok 1 - the "login" survives a restart → src/part1/file1.ts\n'.repeat(30);
export const LAST_PROMPT = "Now count the zebras";
const timestamp = new Date().toISOString();

/** Each host's path and entries, with the fields of a real transcript that take up room. */
export const FORMATS = {
  claude: (cwd, id) => {
    let parentUuid = null;
    const entry = (type, content, more) => {
      const message = { role: type, content, stop_reason: content[0].type === "text" ? "end_turn" : undefined };
      const place = { cwd, sessionId: id, entrypoint: "cli", version: "2.1.358", gitBranch: "main" };
      return { parentUuid, type, message, uuid: (parentUuid = randomUUID()), timestamp, ...place, ...more };
    };
    const call = (name, input, id = randomUUID()) => [
      entry("assistant", [{ type: "tool_use", id, name, input }]),
      entry("user", [{ type: "tool_result", tool_use_id: id, content: OUTPUT }], { toolUseResult: { stdout: OUTPUT } }),
    ];
    return {
      path: `.claude/projects/${cwd.replace(/[^a-z\d]/gi, "-")}/${id}.jsonl`,
      opening: [],
      prompt: (text) => [entry("user", text, { origin: { kind: "human" } })],
      run: (command) => call("Bash", { command }),
      edit: (file_path) => call("Edit", { file_path }),
      reply: (text) => [entry("assistant", [{ type: "text", text }])],
    };
  },
  codex: (cwd, id) => {
    const entry = (type, payload) => ({ timestamp, type, payload });
    const item = (item) => entry("event_msg", { type: "item_completed", thread_id: id, item });
    const output = () => entry("response_item", { type: "function_call_output", call_id: id, output: OUTPUT });
    return {
      path: `.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${id}.jsonl`,
      opening: [entry("session_meta", { id, cwd, source: "cli", base_instructions: { text: OUTPUT.repeat(10) } })],
      prompt: (text) => [
        entry("event_msg", { type: "task_started" }),
        item({ type: "UserMessage", content: [{ text }] }),
      ],
      run: (line) => [
        item({ type: "CommandExecution", command: ["sh", "-c", line], aggregated_output: OUTPUT }),
        output(),
      ],
      edit: (path) => [item({ type: "FileChange", changes: { [path]: {} }, status: "completed" }), output()],
      reply: (text) => [
        item({ type: "AgentMessage", content: [{ text }] }),
        entry("event_msg", { type: "task_complete" }),
      ],
    };
  },
};

/** Turns of ten calls each, until it has about `size` bytes. The last is cut off after an edit. */
export function writeTranscript(home, host, cwd, size, sourceFile) {
  const { path, opening, prompt, run, edit, reply } = FORMATS[host](cwd, randomUUID());
  const file = join(home, path);
  fs.mkdirSync(dirname(file), { recursive: true });
  const append = (...entries) =>
    fs.appendFileSync(
      file,
      entries
        .flat()
        .map((entry) => `${JSON.stringify(entry)}\n`)
        .join(""),
    );
  append(opening);
  for (let turn = 1; fs.statSync(file).size < size; turn++) {
    append(
      prompt(`Make step ${turn} of the login survive a restart, and keep the old sessions valid.`),
      ...Array.from({ length: 9 }, () => run("npm test")),
      edit(join(cwd, sourceFile(turn % 5))),
      reply(`Step ${turn} is done. ${"The session is now written before the reply is sent. ".repeat(8)}`),
    );
  }
  append(prompt(LAST_PROMPT), edit(join(cwd, sourceFile(0))));
}
