import { objectAt, type JsonObject } from "../../base/json";
import { editOf, otherCall, shellCall, textOf, todosOf, type ToolUse } from "../payload";

/** What a call of one of Claude Code's tools did. Its hooks and its transcript give the same three parts. */
export function readTool(name: string, input: JsonObject, response: unknown): ToolUse {
  const answer = objectAt(response);
  switch (name) {
    case "Write":
    case "Edit":
    case "MultiEdit":
    case "NotebookEdit":
      return editOf(input.file_path ?? input.notebook_path);
    case "Bash":
    case "PowerShell":
      return shellCall(answer.stdout ?? response);
    case "ExitPlanMode":
      return { ...editOf(), plan: textOf(answer.plan ?? input.plan) };
    case "TodoWrite":
      return { ...editOf(), todos: todosOf(input.todos, "content") };
    case "TaskCreate":
    case "TaskUpdate": {
      const id = textOf(input.taskId ?? objectAt(answer.task).id);
      const isDone =
        input.status === undefined ? undefined : input.status === "completed" || input.status === "deleted";
      return { ...editOf(), todo: id === undefined ? undefined : { id, text: textOf(input.subject), isDone } };
    }
    default:
      return otherCall(name, response);
  }
}
