// The command lines that hosts run. `setup` knows a line for its own by writing it again, so a form that has been
// released must stay here. Each hook line is silent and succeeds where we are not installed: Gemini takes exit 127 for
// a refusal, and tries again without end.
import type { Program } from "./entry";

/** `args` are plain words, such as `hook start --host claude`. */
export type LineForm = (args: string, program?: Program) => string;

// Without a backslash, which fish would read as an escape once the line is quoted again.
const APOSTROPHE = `'"'"'`;
const QUOTED = `('(?:[^']|${APOSTROPHE})*')`;
const NAMED_PROGRAM = new RegExp(`test -x ${QUOTED} && test -f ${QUOTED} &&`);

/** It reads the same in sh, zsh and fish. A change to the portable line makes Codex ask for a new review. */
export const posixLine: LineForm = (args, program) => {
  const fromPath = `command -v majordomus >/dev/null && majordomus ${args} || true`;
  return program ? `${ifPresent(program, "")} ${args} && exit 0; ${fromPath}` : fromPath;
};

/** For PowerShell 5.1 and later. It passes over npm's .ps1 shim, which Windows by default refuses to run. */
export function powershellLine(args: string, program?: Program, feed = (call: string): string => call): string {
  const lookUp = "$majordomus = Get-Command majordomus -Type Application -TotalCount 1 -ErrorAction Ignore";
  const fromPath = `if (${lookUp}) { ${feed(`& $majordomus ${args}`)} }; exit 0`;
  // These would end a string of either shell, or be run in it.
  if (!program || /[$`"\\\p{Cc}\u2018-\u201e]/u.test(program.node + program.script)) return fromPath;
  const [node, script] = [program.node, program.script].map((path) => `'${path.replaceAll("'", "''")}'`);
  const isPresent = `(Test-Path -LiteralPath ${node}) -and (Test-Path -LiteralPath ${script})`;
  return `if (${isPresent}) { ${feed(`& ${node} ${script} ${args}`)} } else${fromPath}`;
}

/**
 * For a host that gives one line to a POSIX shell here and to PowerShell there. The two disagree on `"\"`. To sh it
 * opens a string that holds the PowerShell half. To PowerShell it is a whole string, and the sh half is a comment.
 */
export const eitherShellLine: LineForm = (args, program) =>
  `echo "\\" >$null; ${powershellLine(args, program)} #" >/dev/null; ${posixLine(args, program)}`;

/**
 * The same for Cursor, which builds the payload into the line. In PowerShell it pipes it into the first command and
 * puts a brace after the last, so the comment must end. In sh it appends a here-document, which `eval` passes on.
 */
function wrappable(feed: (call: string) => string): LineForm {
  return (args, program) =>
    `set payload -Description "\\"; ${powershellLine(args, program, feed)}; <#"; ` +
    `eval ${quote(posixLine(args, program))} '#>'\\'`;
}

export const cursorLine: LineForm = wrappable((call) => `$payload | ${call}`);

/** Cursor runs Claude Code's line too. Claude Code itself pipes nothing in, and leaves the payload on stdin. */
export const claudeLine: LineForm = wrappable((call) => `if ($payload) { $payload | ${call} } else { ${call} }`);

const formerPowershellLine: LineForm = (args) =>
  `if (Get-Command majordomus -ErrorAction Ignore) { majordomus ${args} }; exit 0`;

/** Every line that we may have written for these arguments and this installation. */
export function knownLines(args: string, program: Program | undefined): string[] {
  const forms = [posixLine, powershellLine, eitherShellLine, cursorLine, claudeLine, formerPowershellLine];
  return forms.map((form) => form(args, program));
}

export function programInLine(line: string): Program | undefined {
  const evaluated = /<#"; eval ('.*') '#>/s.exec(line)?.[1];
  const [, node, script] = NAMED_PROGRAM.exec(evaluated === undefined ? line : unquote(evaluated)) ?? [];
  return node && script ? { node: unquote(node), script: unquote(script) } : undefined;
}

/** The words that start the MCP server. Hosts use no shell for it, and Windows has none to fall back on PATH with. */
export function serverCommand(program?: Program): string[] {
  if (!program) return ["majordomus", "mcp"];
  if (!program.node.startsWith("/")) return [program.node, program.script, "mcp"];
  return ["/bin/sh", "-c", `${ifPresent(program, "exec ")} mcp; exec majordomus mcp`];
}

export function isOurServer(words: readonly unknown[]): boolean {
  const [node = "", script = "", line = ""] = words.map(String);
  const isForWindows = /^[a-z]:\/.*\.exe$/i.test(node) && script.endsWith("/majordomus.js");
  return JSON.stringify(words) === JSON.stringify(serverCommand(isForWindows ? { node, script } : programInLine(line)));
}

function ifPresent({ node, script }: Program, verb: string): string {
  return `test -x ${quote(node)} && test -f ${quote(script)} && ${verb}${quote(node)} ${quote(script)}`;
}

/** Always in apostrophes, unlike `shellQuote`, so that a path can be read back. */
function quote(word: string): string {
  return `'${word.replaceAll("'", APOSTROPHE)}'`;
}

function unquote(word: string): string {
  return word.slice(1, -1).replaceAll(APOSTROPHE, "'");
}
