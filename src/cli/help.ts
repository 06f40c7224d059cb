import { COMMON_FLAGS, type CommandSpec, type FlagSpec } from "../commands/command";

const WIDTH = 100;

/** In the order of a day's work. */
const EVERYDAY = ["continue", "handover", "done", "board", "log", "restore", "briefing", "setup"];

export function overviewHelp(commands: readonly CommandSpec[]): string {
  const everyday = EVERYDAY.flatMap((name) => commands.filter((command) => command.name === name));
  const others = commands.filter((command) => !everyday.includes(command));
  const lines = columns([...everyday, ...others].map(({ name, summary }) => [name, summary]));
  return paragraphs(
    section("Examples", [
      "majordomus continue            pick up where the last worker, or agent, stopped",
      "majordomus handover --edit     write a note for the next worker",
      "majordomus board               see all open work",
    ]),
    "Majordomus carries work from one coding agent, or person, to the next.",
    section("Everyday commands", lines.slice(0, everyday.length)),
    section("Other commands", lines.slice(everyday.length)),
    section("Flags", flagLines([...COMMON_FLAGS, { name: "version", about: "print the version" }])),
    "`majordomus COMMAND --help` says more about each.",
  );
}

export function commandHelp(spec: CommandSpec): string {
  const summary = `${spec.summary.charAt(0).toUpperCase()}${spec.summary.slice(1)}.`;
  const forms = spec.usage.map((form) => `majordomus ${spec.name} ${form}`.trim());
  return paragraphs(
    section("Examples", spec.examples),
    wrap([summary, spec.details].join(" ").trim()),
    section("Usage", forms),
    section("Flags", flagLines([...spec.flags, ...COMMON_FLAGS])),
  );
}

function flagLines(flags: readonly FlagSpec[]): string[] {
  const spelt = ({ name, short, value }: FlagSpec): string =>
    `--${name}${value ? ` ${value}` : ""}${short ? `, -${short}` : ""}`;
  return columns(flags.map((flag) => [spelt(flag), flag.about]));
}

function columns(rows: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`);
}

function section(title: string, lines: readonly string[]): string {
  return [`${title}:`, ...lines.map((line) => `  ${line}`)].join("\n");
}

function paragraphs(...texts: string[]): string {
  return `${texts.join("\n\n")}\n`;
}

function wrap(text: string): string {
  return text.replace(new RegExp(`(.{1,${WIDTH}})(?: |$)`, "g"), "$1\n").trimEnd();
}
