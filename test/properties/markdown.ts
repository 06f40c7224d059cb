import fc from "fast-check";

const PREFIXES = [
  ...["", "", " ", "  ", "   ", "    ", "\t", ">", "> ", ">\t"],
  ...["- ", "-", "-\t", "*  ", "+     ", "1. ", "2) ", "01. ", "10.  "],
];
const BLOCKS = [
  ...["", "", "text", "Plan", "# Plan", "## a #", "###### b", "####### c", "#", "#d", "#\te"],
  ...["---", "===", "-", "=", "- - -", "***", "_ _ _", "--- x", "```", "````", "``` a", "``` `", "~~~", "~~~ `", "``"],
  ...["<!-- a -->", "<!--", "-->", "<!-->", "a -->"],
];
const FRAGMENTS = [
  ...["Objective", "Current State", "next steps", "Goal", "head:", "# Objective\n", "# Status: ", "\n", "\r\n", "\\n"],
  ...["<", ">", "<b>", "[", "]", "[a]: b", "{{", "}}", "[ ]", ":", "(", ")", " - ", " & ", "**", "\\", ":a:", "&nbsp;"],
  ...["\u200b", "\u0301", "\u2028", "\ufeff", "🚀", "é", "İ", "："],
];

/** Lines of nested block syntax, with no HTML but comments. */
export const blockLines: fc.Arbitrary<string[]> = fc.array(
  fc
    .tuple(fc.array(fc.constantFrom(...PREFIXES), { maxLength: 3 }), fc.constantFrom(...BLOCKS), fc.boolean())
    .map(([prefixes, block, bare]) => (bare ? "" : prefixes.join("")) + block),
  { maxLength: 14, size: "max" },
);

/** Text that is thick with whatever the note rules look for. */
export const noteLike: fc.Arbitrary<string> = fc.string({
  unit: fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...FRAGMENTS) },
    { weight: 3, arbitrary: fc.constantFrom(...PREFIXES, ...BLOCKS) },
    { weight: 3, arbitrary: fc.constant("\n") },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 2 }) },
  ),
  maxLength: 60,
  size: "max",
});
