// Notes that are hard on a Markdown parser or a pattern. The limit tests and the benchmark share them.
const LEAD = "# Objective\nfix it\n# Current State\nhalf done\n# Next Action\nfinish it\n";

/** A start, a piece to repeat, and an end. All are ASCII. */
const SHAPES = {
  prose: [LEAD, "Changed `src/a.ts`, and *its* tests [pass](x) again.\n"],
  "one line": [LEAD, "a"],
  "blank lines": [LEAD, "\n", "end"],
  headings: [LEAD, "# a\n"],
  "near misses of a heading": ["", "# Objectve\n**Next Action**\n"],
  "one section again and again": ["", "# Objective\n"],
  "a heading of spaces": [`${LEAD}# a`, " ", "b"],
  "a heading of punctuation": ["# ", "(*_1. - ", `\n${LEAD}`],
  "underlined headings": [LEAD, "a\n=\n"],
  "quoted headings": [LEAD, "> # a\nb\n"],
  "lists 60 deep": [LEAD, `${"- ".repeat(60)}a\n`],
  "blank lines in a deep list": [`${LEAD}${"- ".repeat(60)}a\n`, "\n", "end"],
  "one endless list marker": [LEAD, "- ", "a"],
  "brackets and backticks": [LEAD, "[`<{{"],
  "open placeholders": ["# Objective\n", "<a\n"],
  "open comments": ["# Objective\n", "<!--\n"],
  fences: ["# Objective\n", "```\n"],
  "starts of secrets": [LEAD, "eyJaaaaaaaa-sk-://a:bearer "],
  secrets: [LEAD, "AKIA" + "Q7ZR2LMX9VKC4TNB\n"],
};

export const SHAPE_NAMES = Object.keys(SHAPES);

/** A note of exactly `bytes` bytes. */
export function noteOfShape(name, bytes) {
  const [start, piece, end = ""] = SHAPES[name];
  return `${start.padEnd(bytes - end.length - 1, piece)}${end}\n`;
}
