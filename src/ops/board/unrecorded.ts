import { conversationKey } from "../../base/conversation";
import { errorMessage } from "../../base/errors";
import { shorten } from "../../base/text";
import { isoSeconds } from "../../base/time";
import { DETACHED } from "../../base/tree-state";
import type { Policy } from "../../policy/policy";
import { findSnapshot } from "../../store/snapshots";
import { allowedWords } from "../unrecorded/lead";
import { listUnrecordedWork } from "../unrecorded/find";
import { MAX_FILES } from "./rows";
import type { UnrecordedRow } from "./shapes";
import type { Survey } from "./survey";

const MAX_LINE_BYTES = 200;

/** The most recently seen first. A chat that ended normally with all committed is no open work, and needs `all`. */
export function describeUnrecorded(survey: Survey, policy: Policy, all: boolean): UnrecordedRow[] {
  const inOneLine = (text: string | undefined): string | null =>
    text === undefined ? null : shorten(text.trim().replace(/\s+/g, " "), MAX_LINE_BYTES);
  try {
    const works = listUnrecordedWork(survey).filter(({ status }) => all || status !== "committed");
    return allowedWords(survey, policy, works).map((work) => {
      const { id, branch, root, status, conversation, prompts, files } = work;
      const worktree = survey.worktrees.find((each) => each.root === root);
      const isOut = worktree?.branch === branch || (worktree?.state === "bisecting" && branch === DETACHED);
      return {
        ...{ id, branch, status, agent: conversation.host, ending: work.ending ?? null, worktree: root ?? "" },
        worktree_state: !worktree ? "gone" : isOut ? worktree.state : "not_checked_out",
        updated_at: isoSeconds(work.seen.at),
        objective: inOneLine(prompts[0]),
        next_action: inOneLine(work.todos.find(({ isDone }) => !isDone)?.text),
        request: prompts[0] ?? null,
        last_message: work.message ?? null,
        files: files.slice(0, MAX_FILES).map(({ path }) => path),
        files_total: files.length,
        snapshot: status === "gone" ? (findSnapshot(survey.store, { conversation })?.id ?? null) : null,
        at_work: survey.atWork.some(({ key }) => key === conversationKey(conversation)) ? [conversation] : [],
      };
    });
  } catch (error) {
    survey.world.warn(`cannot tell what work is unrecorded: ${errorMessage(error)}`);
    return [];
  }
}
