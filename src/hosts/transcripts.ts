// Finds and reads the hosts' own transcripts. Load it by `import()`: no hook may pay for it.
import { HOSTS, type Conversation, type Host, type Transcript } from "../base/conversation";
import type { Environment } from "../base/world";
import { claudeReader } from "./claude/transcript";
import { codexReader } from "./codex/transcript";
import { copilotReader } from "./copilot/transcript";
import { geminiReader } from "./gemini/transcript";
import { opencodeReader } from "./opencode/transcript";
import { eachLine, Turns, type TranscriptFile, type TranscriptReader } from "./reader";

export type { TranscriptFile };

const READERS: Partial<Record<Host, TranscriptReader>> = {
  claude: claudeReader,
  codex: codexReader,
  gemini: geminiReader,
  copilot: copilotReader,
  opencode: opencodeReader,
};

/** Asking OpenCode means starting it, which takes over a second. */
const QUICK_HOSTS = HOSTS.filter((host) => host !== "opencode");
/** Someone who always starts in the home folder has every project's transcripts above this one. */
const MAX_SEARCHED_BYTES = 128 * 1024 * 1024;

/**
 * Newest first. Cheap: those that may have stood or edited in the worktree at `root`, including ones that began above
 * it, in a subfolder, or wandered out; no sub-agents' own. With no `hosts`, all but OpenCode.
 */
export function findTranscripts(
  root: string,
  env: Environment,
  hosts: readonly Host[] = QUICK_HOSTS,
  since = 0,
): TranscriptFile[] {
  const found = hosts.flatMap((host) => READERS[host]?.find(root, env) ?? []);
  const budget = { bytes: MAX_SEARCHED_BYTES };
  return found
    .filter(({ modifiedAt }) => modifiedAt >= since)
    .sort((one, other) => other.modifiedAt - one.modifiedAt)
    .flatMap(({ isDoubtful, ...file }) => (isDoubtful && !mentions(file.path, root, budget) ? [] : file));
}

/** One that a journal names; `path` is what its hooks were told, if anything (it may since have been moved or archived). */
export function locateTranscript(
  conversation: Conversation,
  path: string | undefined,
  root: string,
  env: Environment,
): TranscriptFile | undefined {
  // The id becomes part of a path, or an argument.
  if (!/^\w[\w-]*$/.test(conversation.id)) return undefined;
  return READERS[conversation.host]?.locate(conversation.id, path, root, env);
}

/** Throws an Error whose message is the cause. A conversation in which nothing was said has no turns. */
export function readTranscript(file: TranscriptFile, env: Environment): Transcript {
  const turns = new Turns(file.modifiedAt);
  READERS[file.host]?.read(file, turns, env);
  if (!turns.isKnown) throw new Error("its format is not known");
  return turns.finish(file);
}

/** Whether the file names the worktree or a path in it. One that cannot be read is left for its reader to name. */
function mentions(path: string, root: string, budget: { bytes: number }): boolean {
  if (budget.bytes <= 0) return false;
  const spelt = Buffer.from(JSON.stringify(root).slice(1, -1));
  let isFound = false;
  const search = (line: Buffer): "enough" | undefined => {
    budget.bytes -= line.length;
    for (let at = line.indexOf(spelt); at >= 0 && !isFound; at = line.indexOf(spelt, at + 1))
      isFound = !/[\w.-]/.test(String.fromCharCode(line[at + spelt.length] ?? 0));
    return isFound ? "enough" : undefined;
  };
  try {
    eachLine(path, search);
  } catch {
    return true;
  }
  return isFound;
}
