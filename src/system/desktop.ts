// The user's own editor and browser.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../base/failure";
import { shellQuote } from "../base/text";
import { loadOs, type Environment, type World } from "../base/world";
import { IS_WINDOWS } from "./process";
import { findProgram, runInShell, startProgram } from "./programs";

const DEFAULT_EDITOR = IS_WINDOWS ? "notepad" : "vi";

/** Opens `text` in the user's editor and returns the path of the draft. */
export function editDraft(world: World, text: string, onTerminal: boolean): string {
  const editor = world.env.VISUAL || world.env.EDITOR || (onTerminal ? DEFAULT_EDITOR : undefined);
  if (editor === undefined) {
    throw new Failure("usage", "--edit needs an editor, and neither VISUAL nor EDITOR is set", {
      hint: "set one of them, or give the note on stdin or with --file",
    });
  }
  const draft = join(mkdtempSync(join(loadOs().tmpdir(), "majordomus-")), "HANDOVER.md");
  writeFileSync(draft, text, { mode: 0o600 });
  const argument = IS_WINDOWS ? `"${draft}"` : shellQuote(draft);
  const env = { ...world.env, NoDefaultCurrentDirectoryInExePath: "1" };
  // The editor draws on stderr, so that `path=$(majordomus handover --edit)` works.
  const status = runInShell(`${editor} ${argument}`, { env, stdio: [0, 2, 2] });
  if (status === 0) return draft;
  throw new Failure("editor_failed", `the editor (${editor}) ended with status ${status}`, {
    causes: [keptDraftRemark(draft)],
    hint: "check VISUAL and EDITOR",
  });
}

export function keptDraftRemark(draft: string): string {
  return `the draft is kept in ${draft}; store it with \`majordomus handover --file ${shellQuote(draft)}\``;
}

export function discardDraft(draft: string): void {
  rmSync(dirname(draft), { recursive: true, force: true });
}

const OPENER = IS_WINDOWS ? "explorer" : process.platform === "darwin" ? "open" : "xdg-open";

/** Hands a file to $BROWSER, or else to the desktop, and does not wait. False when there is no such program. */
export function openInBrowser(path: string, env: Environment): boolean {
  const program = findProgram(env.BROWSER ?? "", env) ?? findProgram(OPENER, env);
  if (program !== undefined) startProgram(program, [path], { env, detached: true, stdio: "ignore" }).unref();
  return program !== undefined;
}
