import { COMMANDS, COMMON_FLAGS, VERSION_FLAG, type CommandSpec } from "./specs";

/** In the order of a day's work. */
const EVERYDAY = ["continue", "handover", "done", "board", "log", "restore", "briefing", "setup"];

export function overviewHelp(): string {
  const names = new Set([...EVERYDAY, ...Object.keys(COMMANDS)]);
  const lines = columns(Array.from(names, (name) => [name, COMMANDS[name]?.summary ?? ""]));
  return [
    section("Examples", [
      "majordomus continue            pick up where the last worker, or agent, stopped",
      "majordomus handover --edit     write a note for the next worker",
      "majordomus board               see all open work",
    ]),
    "Majordomus carries work from one coding agent, or person, to the next.\n",
    section("Everyday commands", lines.slice(0, EVERYDAY.length)),
    section("Other commands", lines.slice(EVERYDAY.length)),
    section("Flags", columns(Object.entries({ ...COMMON_FLAGS, ...VERSION_FLAG }))),
    "`majordomus COMMAND --help` says more about each.\n",
  ].join("\n");
}

export function commandHelp(
  name: string,
  { summary, examples, usage = [""], details = "", flags }: CommandSpec,
): string {
  const about = `${summary.charAt(0).toUpperCase()}${summary.slice(1)}. ${details}`.trim();
  const spelt = (words: string): string =>
    words.includes("majordomus") ? words : `majordomus ${name} ${words}`.trim();
  const forms = usage.map((form) => spelt(form).replace(/^(?=.{110})(.{1,95}) \[/, "$1\n    ["));
  return [
    section("Examples", examples.map(spelt)),
    about.replace(/(.{1,100})(?: |$)/g, "$1\n"),
    section("Usage", forms),
    section("Flags", columns(Object.entries({ ...flags, ...COMMON_FLAGS }))),
  ].join("\n");
}

function columns(rows: readonly [string, string][]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`);
}

function section(title: string, lines: readonly string[]): string {
  return `${title}:\n${lines.map((line) => `  ${line}\n`).join("")}`;
}
