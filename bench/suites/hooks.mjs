import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { majordomus, sourceFile, write } from "../repository.mjs";
import { makeMovedOnRepository } from "./drift.mjs";

const EARLIER_SESSIONS = 20;
const TRANSCRIPT_BYTES = 100 * 1024 * 1024;

export default function hooks(bench) {
  const cwd = makeMovedOnRepository("hooks");
  const argsOf = (event) => ["hook", event, "--host", "claude"];
  const payload = (id) =>
    JSON.stringify({
      session_id: id,
      cwd,
      stop_hook_active: false,
      prompt: "Make the importer faster, and keep its output as it is.",
      last_assistant_message: "It works. ".repeat(200),
    });
  const call = (event, id) => majordomus(cwd, argsOf(event), payload(id));
  for (let index = 0; index < EARLIER_SESSIONS; index++)
    for (const event of ["start", "prompt", "stop"]) call(event, `${index}`);

  // Without an id each start is a new conversation's, which is the slow kind.
  const start = { cwd, args: argsOf("start"), input: payload(undefined), limit: 3.2 };
  bench.time("`hook start`", { ...start, expect: /Commits: 3 since/ });

  call("start", "busy");
  // Each run of a hook is one of a whole turn, whose others are not timed.
  const turn = { cwd, input: payload("busy"), limit: 2.6, expect: /^$/ };
  const due = { MAJORDOMUS_REMIND_AFTER: "0.00001" };
  bench.time("`hook prompt`", { ...turn, args: argsOf("prompt"), reset: () => call("stop", "busy") });
  const stop = { ...turn, args: argsOf("stop") };
  let edits = 0;
  const nextTurn = (isEditing) => {
    call("prompt", "busy");
    if (isEditing) write(cwd, sourceFile(50), `export const value = -${++edits};\n`);
  };
  nextTurn(false);
  bench.time("`hook stop`, reminder time passed, no change", { ...stop, env: due, reset: () => nextTurn(false) });
  bench.time("`hook stop`", { ...stop, reset: () => nextTurn(true) });
  bench.time("`hook stop`, with a reminder", {
    ...stop,
    env: due,
    expect: /write_handover/,
    reset: () => nextTurn(true),
  });
  const transcript = join(cwd, ".git/transcript.jsonl");
  const reply = { type: "assistant", message: { content: "x".repeat(1000), usage: { input_tokens: 1000 } } };
  writeFileSync(transcript, Buffer.alloc(TRANSCRIPT_BYTES, `${JSON.stringify(reply)}\n`));
  const edit = { session_id: "busy", cwd, tool_name: "Edit", tool_input: { file_path: join(cwd, sourceFile(50)) } };
  const usage = { transcript_path: transcript, context_window: { context_window_size: 200_000 } };
  const tool = { cwd, args: argsOf("tool"), limit: 1.6, expect: /^$/ };
  bench.time("`hook tool`", { ...tool, input: JSON.stringify(edit) });
  bench.time("`hook tool`, with a transcript of 100 MB", { ...tool, input: JSON.stringify({ ...edit, ...usage }) });
  rmSync(transcript);
  bench.time("`hook start`, after an agent that left no note", { ...start, expect: /Cut off: / });
}
