import { additionalContext, readCommonPayload, type HookAdapter } from "../hook-adapter";

export const claude: HookAdapter = {
  read: readCommonPayload,
  inject: (text) => additionalContext("SessionStart", text),
  // A blocked stop would be shown to the user as a hook error.
  remind: (text) => additionalContext("Stop", text),
  isUnattended: (_, { CLAUDE_CODE_SESSION_ATTENDED: attended, CLAUDE_CODE_ENTRYPOINT: entry }) =>
    attended ? attended === "0" : entry?.startsWith("sdk-") === true,
  // It runs a command that stands in two files only once.
  mayRepeat: false,
};
