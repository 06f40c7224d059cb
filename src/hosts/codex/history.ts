import { join } from "node:path";
import { objectAt, parseJsonObject, type JsonObject } from "../../base/json";
import { listFolder } from "../../system/files";
import { homeOf } from "../../system/process";
import type { HostHappening } from "../event";
import type { TranscriptReader } from "../history";
import { editOf, shellCall, textOf, textOfContent, todosOf } from "../payload";
import { readEnd } from "../transcript";
import { endingOf, typedWords } from "./transcript";

/** The first line holds the whole system prompt. */
const FIRST_LINE_BYTES = 256 * 1024;

const below = (folder: string): string[] => listFolder(folder).map((name) => join(folder, name));

export const reader: TranscriptReader = {
  folder: (env) => join(env.CODEX_HOME || join(homeOf(env), ".codex"), "sessions"),
  // By the year, month and day on which each began, whatever its project.
  list: (folder) =>
    below(folder)
      .flatMap(below)
      .flatMap(below)
      .flatMap(below)
      .filter((path) => path.endsWith(".jsonl")),
  identify: (path) => {
    const [line = ""] = readEnd(path, "head", FIRST_LINE_BYTES).toString().split("\n", 1);
    const { id, cwd, source } = objectAt(parseJsonObject(line), "payload");
    if (typeof id !== "string" || typeof cwd !== "string") return undefined;
    return { id, cwd, isSubagent: objectAt(source).subagent !== undefined };
  },
  translator: () => {
    let proposed: string | undefined;
    return ({ type, payload }) => {
      const told = objectAt(payload);
      const item = told.type === "item_completed" ? objectAt(told.item) : told;
      if (type === "compacted") return [{ kind: "compact", summary: textOf(told.message) }];
      if (item.type === "Plan") proposed = textOf(item.text);
      if (item.type !== "task_started" || item.collaboration_mode_kind === "plan") return happeningsOf(item);
      const plan = proposed;
      proposed = undefined;
      return plan === undefined ? [] : [{ ...editOf(), plan }];
    };
  },
};

/** Names in snake case are those of its earlier releases. */
function happeningsOf(item: JsonObject): HostHappening[] {
  const text = textOfContent(item.content ?? item.message);
  switch (item.type) {
    case "UserMessage":
    case "user_message":
      return [{ kind: "prompt", text: typedWords(text) }];
    case "AgentMessage":
    case "agent_message":
      return text === undefined ? [] : [{ kind: "message", text }];
    case "FileChange":
    case "patch_apply_end": {
      const changes = item.status === "completed" || item.success === true ? objectAt(item.changes) : {};
      return [editOf(...Object.entries(changes).flatMap(([path, change]) => [path, objectAt(change).move_path]))];
    }
    case "CommandExecution":
    case "exec_command_end":
      return [shellCall(item.aggregated_output)];
    case "function_call": {
      const input = item.name === "update_plan" ? parseJsonObject(textOf(item.arguments) ?? "") : undefined;
      return input ? [{ ...editOf(), todos: todosOf(input.plan, "step") }] : [];
    }
    default: {
      const why = endingOf(item);
      return why ? [{ kind: "stop", why, message: textOf(item.last_agent_message) }] : [];
    }
  }
}
