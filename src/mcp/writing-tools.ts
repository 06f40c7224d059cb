import { Failure } from "../base/failure";
import { safeLine, shorten } from "../base/text";
import type { World } from "../base/world";
import { continueThread } from "../commands/continue";
import { doneLines, markDone, nothingToFinish } from "../commands/done";
import { writeHandover } from "../commands/handover";
import { noteTemplate } from "../commands/note-input";
import { startTask } from "../commands/start";
import { defineTool, FLAG, TEXT, TEXT_OR_NULL, THREAD } from "./tool";

const MAX_ECHO_BYTES = 1000;
const THREADS = { type: "array", items: { type: "object", properties: { thread: TEXT, objective: TEXT } } };

export const writeHandoverTool = defineTool({
  name: "write_handover",
  title: "Write a handover note",
  description:
    "Store a handover note for whoever continues this work, agent or person. Call it when you stop with work " +
    "unfinished, reach a milestone, or are asked to hand over. The next worker gets this note and none of your " +
    "conversation, and a new note takes the place of the last, so write it whole. The branch, commit and changed " +
    "files are recorded for you. Leave out secrets. Nothing is committed or sent anywhere.",
  effect: "adds",
  parameters: {
    note: {
      type: "string",
      required: true,
      description:
        "Markdown with text under each of these headings, unless the project names others: `# Objective` (what " +
        "the work is for), `# Current State` (what is done, what is not, what was tried and failed) and " +
        "`# Next Action` (the first thing to do). Further headings are welcome: the items under `# Decisions`, " +
        "`# Dead Ends` and `# Open Questions` are carried on until a later note strikes them through.",
    },
    thread: THREAD,
    new: { type: "boolean", description: "True when this is other work than the one that you were briefed on." },
    close: { type: "boolean", description: "Also end the active task, as handed over. The note stays open." },
  },
  results: { id: TEXT, path: TEXT, thread: TEXT, closed: FLAG, task_id: TEXT_OR_NULL },
  async run({ world, caller }, { note, close, thread, new: newThread }) {
    const written = await writeHandover(world, { note, close, thread, newThread, caller }).catch((error: unknown) =>
      withHeadings(world, error),
    );
    const ended = written.closed ? ` Ended task ${written.task_id ?? ""} as handed over.` : "";
    return { data: written, text: safeLine(`Stored handover ${written.id} at ${written.path}.${ended}`) };
  },
});

/** The command line's hint sends its reader to `--template`. A model gets the headings at once. */
async function withHeadings(world: World, error: unknown): Promise<never> {
  if (!(error instanceof Failure) || !["missing_sections", "empty_note"].includes(error.code)) throw error;
  const headings = (await noteTemplate(world)).split("\n").filter((line) => line.startsWith("# "));
  const form = headings.length > 0 ? `, with text under each of these headings: ${headings.join(", ")}` : "";
  throw new Failure(error.code, error.message, {
    causes: error.causes,
    sections: error.sections,
    hint: `nothing was stored; call write_handover again with the whole note${form}`,
  });
}

export const startTaskTool = defineTool({
  name: "start_task",
  title: "Start a task",
  description:
    "Name the piece of work that begins in this worktree. Later notes are attached to it until write_handover with " +
    "`close`, or mark_done, ends it. It is optional: a note needs no task. Refused while another task is active.",
  effect: "adds",
  parameters: {
    task: { type: "string", required: true, description: "What the work is, in a few words." },
    scope: { type: "array", description: "The files and folders that the work touches, from the worktree's root." },
    profile: { type: "string", description: "The kind of work, in one word. The project has a default." },
  },
  results: { id: TEXT, task: TEXT, profile: TEXT, owner: TEXT, scope: { type: "array", items: TEXT } },
  async run({ world }, options) {
    const started = await startTask(world, options);
    const scope = started.scope.length > 0 ? `, scope ${shorten(started.scope.join(", "), MAX_ECHO_BYTES)}` : "";
    return {
      data: { ...started, task: shorten(started.task, MAX_ECHO_BYTES) },
      text: safeLine(`Started task ${started.id} (profile ${started.profile}${scope}).`),
    };
  },
});

export const markDoneTool = defineTool({
  name: "mark_done",
  title: "Mark the work as finished",
  description:
    "Say that your piece of work is finished, so that its last note is no longer offered as open, and end " +
    "the active task. If anything is left to do, call write_handover instead. Earlier notes are kept, and a new " +
    "note opens the work again.",
  effect: "adds",
  parameters: {
    message: { type: "string", description: "How the work ended, in a line." },
    branch: {
      type: "string",
      description: "Another branch than the one that is checked out, even a deleted one: ends all of its work.",
    },
    thread: THREAD,
  },
  results: { id: TEXT_OR_NULL, path: TEXT_OR_NULL, branch: TEXT, task_id: TEXT_OR_NULL, ended: THREADS, open: THREADS },
  async run({ world, caller }, { message, branch, thread }) {
    const finished = await markDone(world, { message, branch, thread, caller });
    const ended = finished.task_id === null ? "" : ` Ended task ${finished.task_id} as completed.`;
    const text =
      finished.id === null
        ? nothingToFinish(finished)
        : `Marked the work on ${finished.branch} as finished, in record ${finished.id}.${ended}`;
    return { data: finished, text: [text, ...doneLines(finished)].map(safeLine).join("\n") };
  },
});

export const continueTool = defineTool({
  name: "continue",
  title: "Continue a piece of work",
  description:
    "Take up a piece of work: get its briefing, and make it yours, so that your next note joins it and mark_done " +
    "ends it. With no `thread` it is the one that a briefing would lead with. It switches no branch, but says where " +
    "the work lies.",
  effect: "adds",
  parameters: { thread: THREAD },
  results: { briefing: TEXT, id: TEXT_OR_NULL, thread: TEXT_OR_NULL, cut: FLAG },
  async run({ world, caller }, { thread }) {
    const result = await continueThread(world, { thread, caller });
    return { data: result, text: result.briefing };
  },
});
