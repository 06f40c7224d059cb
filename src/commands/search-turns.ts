// `search` in conversations. It loads the readers of every host's transcripts.
import { callerKey } from "../base/conversation";
import { isoSeconds } from "../base/time";
import { textFinder, type FoundLine } from "../note/find-text";
import { maskLikelySecrets } from "../secrets/likely";
import { readKeeps } from "../store/policy-file";
import { withTranscripts } from "../work/adopt";
import { identifyCaller } from "../work/caller";
import type { Work } from "../work/read";
import { wordsReader } from "../work/words";

export interface SearchOptions {
  text: string;
  branch?: string;
  section?: string;
  /** A span such as `7d`, or an ISO time. */
  since?: string;
  /** The most hits. */
  limit: number;
  /** Search the notes as a model may see them: with likely secrets masked. */
  masked?: boolean;
}

export interface SearchHit extends FoundLine {
  id: string;
  branch: string;
  created_at: string;
  teammate?: string;
  /** The branch that was asked for, when the record stands under a former name of it. */
  renamed_to?: string;
  /** Of a hit in a conversation: its thread, the number that `log --turn` takes, and whose words they are. */
  thread?: string;
  turn?: number;
  said_by?: "user" | "agent";
}

/** Newest first, and at most one more than the limit for each thread that is read. A conversation is always masked. */
export async function searchTurns(
  stored: Work,
  { text, branch, limit }: SearchOptions,
  since: number,
): Promise<SearchHit[]> {
  const keeps = await readKeeps(stored);
  if (!keeps.replies) return [];
  const caller = identifyCaller(stored);
  const work = withTranscripts(stored, { caller, isThorough: true });
  const wordsOf = wordsReader(work, keeps);
  const find = textFinder(text);
  // Masking costs far more than looking for the text.
  const linesIn = (said: string | undefined): FoundLine[] =>
    said === undefined || find(Buffer.from(said))[Symbol.iterator]().next().done
      ? []
      : [...find(Buffer.from(maskLikelySecrets(said)))];
  const hits: SearchHit[] = [];
  for (const thread of work.threads) {
    if (hits.length > limit) break;
    if (thread.turns.length === 0 || thread.newest.at < since || (branch !== undefined && thread.branch !== branch))
      continue;
    for (const turn of wordsOf(thread).turns.reverse()) {
      // The prompt that asks for the search has the text too.
      const isAsking =
        turn.conversation !== undefined && turn.conversation === callerKey(work.caller) && turn.ending === undefined;
      if (turn.at < since || isAsking) continue;
      const about = {
        id: (turn.steps.at(-1) ?? thread.newest).id,
        branch: thread.branch,
        created_at: isoSeconds(turn.at),
        teammate: thread.teammate,
        thread: thread.id,
        turn: turn.number,
      };
      for (const line of turn.prompts.flatMap((prompt) => linesIn(prompt.text)))
        hits.push({ ...about, said_by: "user", ...line });
      for (const line of [...turn.results, turn.plan, turn.reply].flatMap(linesIn))
        hits.push({ ...about, said_by: "agent", ...line });
    }
  }
  return hits;
}
