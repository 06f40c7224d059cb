import { blockStop, readCommonPayload, textOf, type HookAdapter } from "../hook-adapter";

export const copilot: HookAdapter = {
  // To the hooks in Claude Code's file it speaks as Claude Code does.
  read: (payload) => ({ ...readCommonPayload(payload), sessionId: textOf(payload.sessionId ?? payload.session_id) }),
  inject: (text) => ({ additionalContext: text }),
  remind: blockStop,
  mayRepeat: true,
};
