import { byteLength } from "../../base/text";
import { additionalContext, blockStop, readCommonPayload, textOf, type HookAdapter } from "../hook-adapter";

const ESCAPED = /[<>]/g;
const BYTES_ADDED = "&lt;".length - 1;
const LEGEND = "Your host has put &lt; and &gt; for the less-than and greater-than signs above. Read them as such.\n";

export const gemini: HookAdapter = {
  read: (payload) => ({ ...readCommonPayload(payload), message: textOf(payload.prompt_response) }),
  inject: (text, event) => additionalContext(event === "start" ? "SessionStart" : "BeforeAgent", text),
  // Gemini turns both signs into entities. Look-alikes would get past it, and would be copied into code.
  encode: (briefing) => {
    const signs = briefing.match(ESCAPED)?.length ?? 0;
    const text = signs === 0 ? briefing : briefing + LEGEND;
    return { text, bytes: byteLength(text) + signs * BYTES_ADDED };
  },
  remind: blockStop,
  unheardSources: ["clear"],
  // It runs a command that stands in two files only once.
  mayRepeat: false,
};
