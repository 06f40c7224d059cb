// The user's own editor and browser.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { asFailure, Failure, withCauses } from "../base/failure";
import { shellQuote } from "../base/text";
import type { Environment, World } from "../base/world";
import { discard } from "./files";
import { IS_WINDOWS, isTerminal, STDIN } from "./process";
import { findProgram, runInShell, startProgram } from "./programs";

const DEFAULT_EDITOR = IS_WINDOWS ? "notepad" : "vi";

/** Has the user edit `text`, and gives the result to `store`. If that throws, the draft is kept. */
export async function withEditedNote<T>(world: World, text: string, store: (note: Buffer) => Promise<T>): Promise<T> {
  const editor = world.env.VISUAL || world.env.EDITOR || (isTerminal(STDIN) ? DEFAULT_EDITOR : undefined);
  if (editor === undefined) {
    throw new Failure("usage", "--edit needs an editor, and neither VISUAL nor EDITOR is set", {
      hint: "set one of them, or give the note on stdin or with --file",
    });
  }
  const draft = join(mkdtempSync(join(tmpdir(), "majordomus-")), "HANDOVER.md");
  writeFileSync(draft, text, { mode: 0o600 });
  const argument = IS_WINDOWS ? `"${draft}"` : shellQuote(draft);
  const env = { ...world.env, NoDefaultCurrentDirectoryInExePath: "1" };
  // The editor draws on stderr, so that `path=$(majordomus handover --edit)` works.
  const status = runInShell(`${editor} ${argument}`, { env, stdio: [0, 2, 2] });
  try {
    if (status !== 0) {
      const fact = `the editor (${editor}) ended with status ${status}`;
      throw new Failure("editor_failed", fact, { hint: "check VISUAL and EDITOR" });
    }
    const stored = await store(readFileSync(draft));
    discard(dirname(draft));
    return stored;
  } catch (error) {
    const kept = `the draft is kept in ${draft}; store it with \`majordomus handover --file ${shellQuote(draft)}\``;
    throw withCauses(asFailure(error), [kept]);
  }
}

const OPENER = IS_WINDOWS ? "explorer" : process.platform === "darwin" ? "open" : "xdg-open";

/** Hands a file to $BROWSER, or else to the desktop, and does not wait. False when there is no such program. */
export function openInBrowser(path: string, env: Environment): boolean {
  const program = findProgram(env.BROWSER ?? "", env) ?? findProgram(OPENER, env);
  if (program !== undefined) startProgram(program, [path], { env, detached: true, stdio: "ignore" }).unref();
  return program !== undefined;
}
