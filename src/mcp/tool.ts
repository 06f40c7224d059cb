import type { Caller } from "../base/conversation";
import type { World } from "../base/world";
import { inWorktree, type Start } from "../ops/own-worktree";
import { checkedArguments, type ArgumentsOf, type Parameter, type Parameters } from "./parameters";

/** Some hosts show the model only `text` and others only `data`, so each says everything. */
export interface Answer {
  text: string;
  data: object;
}

export interface Call {
  world: World;
  start: Start;
  /** As far as the request tells. */
  caller: Caller;
}

export interface Tool<P extends Parameters = Parameters> {
  name: string;
  title: string;
  /** Claude Code cuts it at 2 KB. */
  description: string;
  effect: "reads" | "adds";
  /** Any worktree gives much the same answer. */
  spansRepository?: true;
  parameters: P;
  /** The JSON Schema of each key of `data`. */
  results: Record<string, object>;
  run: (call: Call, given: ArgumentsOf<P>) => Answer | Promise<Answer>;
}

export type ServedTool = Omit<Tool, "run"> & { run: (call: Call, given: Record<string, unknown>) => Promise<Answer> };

export const WORKTREE = {
  type: "string",
  description:
    "Absolute path of the git worktree that you work in, when it is not the one this session started in. It must " +
    "belong to the same repository.",
} as const satisfies Parameter;

export const THREAD = {
  type: "string",
  description: "The id of any record of the piece of work that you mean, as a briefing gives it.",
} as const satisfies Parameter;

export const TEXT = { type: "string" };
export const TEXT_OR_NULL = { type: ["string", "null"] };
export const FLAG = { type: "boolean" };

/** Gives the tool its `worktree` argument, and checks all of them before it runs. */
export function defineTool<const P extends Parameters>(tool: Tool<P>): ServedTool {
  const parameters = { ...tool.parameters, worktree: WORKTREE };
  return {
    ...tool,
    parameters,
    run: async (call, given) => {
      const checked = checkedArguments<P>(parameters, given);
      const { worktree } = checked as { worktree?: string };
      return tool.run({ ...call, world: inWorktree(call.world, call.start, worktree, tool.spansRepository) }, checked);
    },
  };
}
