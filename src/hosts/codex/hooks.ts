import { closeSync, constants, openSync, readSync } from "node:fs";
import { additionalContext, blockStop, readCommonPayload, textOf, type HookAdapter } from "../hook-adapter";

const HEAD_BYTES = 4096;

// Codex drops the whole of an output that has one key too many.
export const codex: HookAdapter = {
  read: readCommonPayload,
  inject: (text) => additionalContext("SessionStart", text),
  remind: blockStop,
  // Only the first line of the transcript tells `codex exec` from a terminal.
  isUnattended: (payload) => /^[^\n]*"source":"exec"/.test(headOf(textOf(payload.transcript_path))),
  mayRepeat: true,
};

function headOf(path: string | undefined): string {
  if (path === undefined) return "";
  try {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const head = Buffer.alloc(HEAD_BYTES);
      return head.toString("utf8", 0, readSync(descriptor, head, 0, HEAD_BYTES, 0));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}
