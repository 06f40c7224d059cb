import { basename, join } from "node:path";
import { objectAt, type JsonObject } from "../../base/json";
import { listFolder } from "../../system/files";
import { homeOf } from "../../system/process";
import type { HostHappening } from "../event";
import type { TranscriptReader } from "../history";
import { objectsOf, textOf, textOfContent, usersWords } from "../payload";
import { findLast, readEnd } from "../transcript";
import { readTool } from "./tools";
import { endingOf, isAnswer, textOfEntry } from "./transcript";

/** A longer name is cut there, and given a hash. */
const MAX_NAME = 200;
const AROUND_SUMMARY = /^[^]*?\nSummary:\n|\n\nIf you need specific details from before[^]*/g;
const COMMAND = /<command-name>(.*?)<\/command-name>(?:[^]*<command-args>([^]*)<\/command-args>)?/;

export const reader: TranscriptReader = {
  folder: (env) => join(env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude"), "projects"),
  // A project's folder is named after where Claude Code was started: below the root, or above a worktree that it made.
  list: (folder, root) => {
    const [name, above] = [root, root.replace(/[\\/]\.claude[\\/]worktrees[\\/].*/, "")].map((path) =>
      path
        .normalize()
        .replace(/[^a-z\d]/gi, "-")
        .slice(0, MAX_NAME)
        .toLowerCase(),
    );
    return listFolder(folder)
      .filter((project) => project.toLowerCase().startsWith(name ?? "") || project.toLowerCase() === above)
      .flatMap((project) => listFolder(join(folder, project)).map((file) => join(folder, project, file)))
      .filter((path) => path.endsWith(".jsonl"));
  },
  identify: (path) => {
    const placed = (end: "head" | "tail"): JsonObject | undefined =>
      findLast(readEnd(path, end), "cwd", (entry) => typeof entry.cwd === "string" && entry).found;
    const cwd = textOf((placed("tail") ?? placed("head"))?.cwd);
    const id = basename(path, ".jsonl");
    return cwd === undefined ? undefined : { id, cwd, isSubagent: id.startsWith("agent-") };
  },
  translator: () => {
    const calls = new Map<unknown, JsonObject>();
    return (entry) => {
      const parts = objectsOf(objectAt(entry.message).content);
      for (const part of parts) if (part.type === "tool_use") calls.set(part.id, part);
      // Only its result says that a call was allowed, and worked.
      const tools = parts.flatMap(({ type, tool_use_id: id, is_error: hasFailed }) => {
        const call = type === "tool_result" && !hasFailed ? calls.get(id) : undefined;
        return call ? readTool(textOf(call.name) ?? "", objectAt(call.input), entry.toolUseResult) : [];
      });
      return entry.isSidechain ? tools : [...tools, ...saidIn(entry)];
    };
  },
};

function saidIn(entry: JsonObject): HostHappening[] {
  const why = endingOf(entry);
  if (why) return [{ kind: "stop", why }];
  const text = textOfEntry(entry);
  if (isAnswer(entry)) {
    const isLast = objectAt(entry.message).stop_reason === "end_turn";
    return isLast ? [{ kind: "stop", why: "done", message: text }] : text ? [{ kind: "message", text }] : [];
  }
  if (entry.isCompactSummary) return [{ kind: "compact", summary: text?.replace(AROUND_SUMMARY, "") }];
  // What the user types while the agent works comes as an attachment.
  const { type, prompt, commandMode = "prompt" } = objectAt(entry.attachment);
  if (type === "queued_command" && commandMode === "prompt") return promptOf(textOfContent(prompt));
  const { kind: origin = "human" } = objectAt(entry.origin);
  return entry.type === "user" && !entry.isMeta && origin === "human" ? promptOf(text) : [];
}

function promptOf(given = ""): HostHappening[] {
  if (/^<(local-command|bash)-/.test(given)) return [];
  const [command, name, words] = (given.startsWith("<command-") && COMMAND.exec(given)) || [];
  // Claude Code's own commands, such as /model, put their name first. A user's put their message first.
  if (command && given.startsWith("<command-name>")) return [];
  const text = usersWords(command ? `${name ?? ""} ${words ?? ""}` : given);
  return text === undefined ? [] : [{ kind: "prompt", text }];
}
