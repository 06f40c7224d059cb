// Finds and reads the hosts' own transcripts. Load it by `import()`: no hook may pay for it.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { HOSTS, type Conversation, type Host, type Transcript } from "../base/conversation";
import { orElse } from "../base/failure";
import type { Environment } from "../base/world";
import { claudeReader } from "./claude/transcript";
import { codexReader } from "./codex/transcript";
import { copilotReader } from "./copilot/transcript";
import { geminiReader } from "./gemini/transcript";
import { opencodeReader } from "./opencode/transcript";
import { piecesOf, type TranscriptFile, type TranscriptReader } from "./reader";
import { Turns } from "./turns";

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

/** Those that may have stood or edited in the worktree at `root`, newest first. No sub-agent's is among them. */
export function findTranscripts(
  root: string,
  env: Environment,
  hosts = QUICK_HOSTS as readonly Host[],
  since = 0,
): TranscriptFile[] {
  const found = hosts.flatMap((host) =>
    (READERS[host]?.list(root, env) ?? []).flatMap(({ id, path, place, modifiedAt }) => {
      const file = place && fileAt({ host, id }, path, modifiedAt);
      return file && file.modifiedAt >= since ? { file, place } : [];
    }),
  );
  const asInJson = JSON.stringify(root).slice(1, -1);
  const mention = new RegExp(`${asInJson.replace(/[^\w\s]/g, "\\$&")}(?![\\w.-])`);
  let searched = 0;
  const mentionsRoot = (path: string): boolean => {
    for (const line of searched < MAX_SEARCHED_BYTES ? piecesOf(path, "\n") : []) {
      searched += line.length;
      if (line.includes(basename(root)) && mention.test(line.toString())) return true;
    }
    return false;
  };
  // One that cannot be read is left for its reader to name.
  return found
    .sort((one, other) => other.file.modifiedAt - one.file.modifiedAt)
    .flatMap(({ file, place }) => (place === "inside" || orElse(true, () => mentionsRoot(file.path)) ? file : []));
}

/** One that a journal names. `told` is the path that its hooks were told, from which it may have been moved. */
export function locateTranscript(
  { host, id }: Conversation,
  told: string | undefined,
  root: string,
  env: Environment,
): TranscriptFile | undefined {
  // The id may become an argument.
  if (!/^\w[\w-]*$/.test(id)) return undefined;
  const paths = READERS[host]?.pathsOf?.(id, env, told ?? "") ?? [told ?? ""];
  const file = READERS[host] && paths.map((path) => fileAt({ host, id }, path)).find(Boolean);
  return file ?? findTranscripts(root, env, [host]).find((each) => each.id === id);
}

/** Undefined for what is absent, empty, or no plain file. */
function fileAt({ host, id }: Conversation, path: string, modifiedAt?: number): TranscriptFile | undefined {
  const stats = orElse(undefined, () => statSync(path));
  return stats?.isFile() && stats.size > 0 ? { host, id, path, modifiedAt: modifiedAt ?? stats.mtimeMs } : undefined;
}

/** Throws an Error whose message is the cause. A conversation in which nothing was said has no turns. */
export function readTranscript(file: TranscriptFile, env: Environment): Transcript {
  const turns = new Turns(file.modifiedAt);
  READERS[file.host]?.read(file, turns, env);
  if (!turns.isKnown) throw new Error("its format is not known");
  return turns.finish(file);
}
