import type { Activity, Said } from "./fold";
import { compareMoments, type Moment } from "./journal";
import type { Words } from "./work";

/** Whether a note was written after that moment, or the work was ended. */
export type Coverage = (moment: Moment) => "noted" | "done" | undefined;

/**
 * What `own` was asked and said, after what the conversations that it took over from were. A request outlasts a note,
 * but not `done`. What the agent said outlasts neither: the note is its later word.
 */
export function wordsOf(
  own: Activity,
  earlier: readonly Activity[],
  all: readonly Activity[],
  coverage: Coverage,
): Words {
  // A conversation has a journal in each worktree that it was in.
  const line = [...earlier, own].flatMap(({ key }) => all.filter((other) => other.key === key).reverse());
  const said = (pick: (activity: Activity) => Said[] | Said | undefined): Said[] =>
    line.flatMap((activity) => pick(activity) ?? []).sort(compareMoments);
  const isAsked = (moment: Moment): boolean => coverage(moment) !== "done";
  const newest = (kind: "plan" | "summary" | "message"): string | undefined => {
    const last = said((each) => each[kind]).at(-1);
    return last && (kind === "plan" ? isAsked(last) : !coverage(last)) ? last.text : undefined;
  };
  const prompts = said((each) => each.prompts).filter(isAsked);
  const message = said((each) => each.message).at(-1);
  const listed = line.findLast(({ todos }) => todos.size > 0);
  return {
    prompts: [...new Set(prompts.map(({ text }) => text))],
    todos: listed?.todosAt && isAsked(listed.todosAt) ? [...listed.todos.values()].filter(({ text }) => text) : [],
    plan: newest("plan"),
    summary: newest("summary"),
    message: newest("message"),
    isMessageEarlier: prompts.some((prompt) => message && compareMoments(message, prompt) < 0),
  };
}
