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
  const newest = (pick: (activity: Activity) => Said | undefined): Said | undefined =>
    line
      .flatMap((activity) => pick(activity) ?? [])
      .sort(compareMoments)
      .at(-1);
  const prompts = line.flatMap((activity) => activity.prompts).sort(compareMoments);
  const asked = prompts.filter((prompt) => coverage(prompt) !== "done");
  const [plan, summary, message] = [
    newest((each) => each.plan),
    newest((each) => each.summary),
    newest((each) => each.message),
  ];
  const listed = line.findLast(({ todos }) => todos.size > 0);
  return {
    prompts: [...new Set(asked.map(({ text }) => text))],
    plan: plan && coverage(plan) !== "done" ? plan.text : undefined,
    todos:
      listed?.todosAt && coverage(listed.todosAt) !== "done"
        ? [...listed.todos.values()].filter(({ text }) => text)
        : [],
    summary: summary && !coverage(summary) ? summary.text : undefined,
    message: message && !coverage(message) ? message.text : undefined,
  };
}
