// The only way from a host's words into a journal: masked, bounded, and no more than the user allows.
import { basename, dirname, join, relative, resolve } from "node:path";
import { bothEnds } from "../../activity/excerpt";
import type { Activity } from "../../activity/fold";
import type { Happening } from "../../activity/journal";
import { isInsidePath } from "../../base/tree-state";
import type { HostEvent, HostHappening } from "../../hosts/event";
import { maskLikelySecrets } from "../../secrets/likely";
import { realPath } from "../../store/layout";

const MAX_BYTES = { prompt: 8000, plan: 8000, summary: 8000, message: 2000, todo: 300 };
/** Masking sees this much of a longer text, which is far more than is kept of either end. */
const MAX_MASKED_BYTES = 256 * 1024;
const MAX_ITEMS = 100;
const MAX_ID_LENGTH = 128;
export const MAX_PATH_LENGTH = 1024;

export const boundedId = (id: string): string => id.slice(0, MAX_ID_LENGTH);

function masked(text: string | undefined, kind: keyof typeof MAX_BYTES): string | undefined {
  // Masked before it is cut: half of a token would not be recognised.
  const safe = maskLikelySecrets(bothEnds(text?.trim() ?? "", MAX_MASKED_BYTES));
  return bothEnds(safe, MAX_BYTES[kind]) || undefined;
}

export function said(kind: "message" | "plan" | "summary", given: string | undefined): Happening[] {
  const text = masked(given, kind);
  return text === undefined ? [] : [{ kind, text }];
}

/** `root` is the worktree's, and `cwd` the folder from which the host names files. */
export function happeningsOf(event: HostHappening, root: string, cwd: string): Happening[] {
  switch (event.kind) {
    case "prompt":
      return [{ kind: "prompt", text: masked(event.text, "prompt") }];
    case "call":
      return [{ kind: "call", id: boundedId(event.id), cwd: cwd.length > MAX_PATH_LENGTH ? root : cwd }];
    case "tool": {
      const paths = event.edited.slice(0, MAX_ITEMS).flatMap((path) => pathInside(root, resolve(cwd, path)));
      return paths.length > 0 || event.isShell ? [{ kind: "tool", paths }] : [];
    }
    case "stop":
      return [
        ...said("message", event.message),
        { kind: "stop", why: event.why, hasBackgroundWork: event.hasBackgroundWork },
      ];
    case "end":
      return [{ kind: "stop" }];
    case "message":
      return said("message", event.text);
    case "subagent":
      return [{ kind: "subagent", id: boundedId(event.id), isRunning: event.isRunning }];
    case "compact":
      return [{ kind: "compact" }, ...(event.losesBriefing ? [{ kind: "owed" as const }] : [])];
    default:
      return [];
  }
}

/** A compaction that no hook announced, and which the conversation has not been briefed after. */
export function unannouncedCompaction({ compaction }: HostEvent, { briefings, began }: Activity): Happening[] {
  if (!compaction || !(compaction.clock > (briefings.at(-1) ?? began).clock)) return [];
  return happeningsOf({ kind: "compact", losesBriefing: true }, "", "");
}

/** Whether the code must be looked at: a turn begins or ends. */
export function boundsTurn(event: HostEvent): boolean {
  return ["start", "prompt", "stop", "end"].includes(event.kind) || (event.kind === "subagent" && !event.isRunning);
}

function pathInside(root: string, file: string): string[] {
  if (file.length > root.length + MAX_PATH_LENGTH) return [];
  // The host may have reached the worktree through a link.
  const path = relative(root, join(realPath(dirname(file)) ?? dirname(file), basename(file))).replaceAll("\\", "/");
  return isInsidePath(path) ? [path] : [];
}
