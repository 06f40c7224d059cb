import { readCommonPayload, textOf, type HookAdapter } from "../hook-adapter";

export const cursor: HookAdapter = {
  read: (payload) => {
    const { conversation_id: conversation, workspace_roots: roots, loop_count: loops, status } = payload;
    const common = readCommonPayload(payload);
    return {
      ...common,
      sessionId: textOf(conversation) ?? common.sessionId,
      cwd: textOf(Array.isArray(roots) ? roots[0] : undefined) ?? common.cwd,
      isForced: typeof loops === "number" ? loops > 0 : common.isForced,
      isAborted: status === "aborted" || status === "error",
    };
  },
  inject: (text) => ({ additional_context: text }),
  remind: (text) => ({ followup_message: text }),
  mayRepeat: true,
};
