import { note, type Repo } from "../support/sandbox";

/** A Claude Code conversation, as its shell and its hooks show it. */
export function agent(repo: Repo, id: string, cwd = ".") {
  const options = { cwd, env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: id } };
  const start = (source = "startup") => {
    const input = JSON.stringify({ session_id: id, cwd: repo.path(cwd), source, hook_event_name: "SessionStart" });
    return JSON.parse(repo.run("hook", "start", "--host", "claude", { ...options, input }).stdout).hookSpecificOutput
      .additionalContext;
  };
  return {
    start,
    /** A hook in the middle of the conversation. */
    hook: (event: string) =>
      repo.run("hook", event, "--host", "claude", {
        ...options,
        input: JSON.stringify({ session_id: id, cwd: repo.path(cwd), prompt: `job ${id}` }),
      }),
    json: (...args: string[]) => repo.json(...args, options),
    run: (...args: string[]) => repo.run(...args, options),
    handOver: (objective: string, ...flags: string[]) =>
      repo.json("handover", ...flags, { ...options, input: work(objective) }),
  };
}

export const work = (objective: string) => note(objective, "half done", `go on: ${objective}`);

export const openWork = (repo: Repo) =>
  repo
    .json("board")
    .threads.map(({ objective }) => objective)
    .sort();
