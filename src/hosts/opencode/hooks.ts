import { readCommonPayload, type HookAdapter } from "../hook-adapter";

/** OpenCode has no hooks. The plugin that `setup` installs calls ours, and cannot hold the agent back from stopping. */
export const opencode: HookAdapter = {
  read: readCommonPayload,
  inject: (text) => ({ additionalContext: text }),
  // One copy of the plugin calls, and it names no source: its second start is a compaction.
  mayRepeat: false,
};
