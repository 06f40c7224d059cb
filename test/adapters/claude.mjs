// Writes a conversation as Claude Code would. Plain JavaScript, since the stand-in hosts of the relay's tests run it.
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** With `ago` it began so many minutes ago, and each entry takes a second. */
export function conversation(home, cwd, { id = randomUUID(), ago = 0, entrypoint = "cli", gitBranch = "main" } = {}) {
  const path = join(home, ".claude/projects", cwd.replace(/[^a-z\d]/gi, "-"), `${id}.jsonl`);
  mkdirSync(dirname(path), { recursive: true });
  let parentUuid = null;
  let time = Date.now() - ago * 60_000;
  const entry = (type, content, more = {}, stop_reason = undefined) => {
    time = ago ? time + 1000 : Math.max(Date.now(), time + 1);
    const uuid = randomUUID();
    const facts = { parentUuid, type, uuid, cwd, entrypoint, gitBranch, timestamp: new Date(time).toISOString() };
    appendFileSync(path, `${JSON.stringify({ ...facts, message: { role: type, content, stop_reason }, ...more })}\n`);
    utimesSync(path, time / 1000, time / 1000);
    parentUuid = uuid;
    return self;
  };
  const self = {
    id,
    path,
    cd: (folder) => ((cwd = folder), self),
    prompt: (text) => entry("user", text, { origin: { kind: "human" } }),
    reply: (text) => entry("assistant", [{ type: "text", text }], {}, "end_turn"),
    call: (name, input, output = "", is_error = false, toolUseResult = {}) => {
      const call = randomUUID();
      entry("assistant", [{ type: "tool_use", id: call, name, input }]);
      return entry("user", [{ type: "tool_result", tool_use_id: call, content: output, is_error }], { toolUseResult });
    },
    run: (command, output, hasFailed) => self.call("Bash", { command }, output, hasFailed),
    edit: (file, text = randomUUID()) => {
      writeFileSync(resolve(cwd, file), text);
      utimesSync(resolve(cwd, file), time / 1000, time / 1000);
      return self.call("Write", { file_path: resolve(cwd, file) });
    },
    todo: (content) => self.call("TodoWrite", { todos: [{ content, status: "pending" }] }),
    limit: (resetsAt) =>
      entry("assistant", [{ type: "text", text: "You've hit your limit" }], {
        isApiErrorMessage: true,
        error: "rate_limit",
        quotaLimits: { resetsAt },
      }),
  };
  return self;
}
