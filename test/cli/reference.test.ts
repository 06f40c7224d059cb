import { expect, test } from "vitest";
import { commandHelp } from "../../src/cli/help";
import { COMMANDS } from "../../src/cli/specs";
import { readFileSync } from "node:fs";

const PAGE = `${__dirname}/../../docs/commands.md`;
const MARK = "<!-- From here on this page is made from the help: `npx vitest run test/cli/reference --update`. -->\n";

test("the command reference says what the help says", async () => {
  const [introduction] = readFileSync(PAGE, "utf8").split(MARK);
  // The page names the flags that every command takes once, in its introduction.
  const own = (help: string) => help.replace(/^ {2}--(repo|json|help)\b.*\n/gm, "").replace(/\nFlags:\n$/, "");
  const sections = Object.entries(COMMANDS).map(
    ([name, spec]) => `\n## ${name}\n\n\`\`\`text\n${own(commandHelp(name, spec))}\`\`\`\n`,
  );
  await expect(introduction + MARK + sections.join("")).toMatchFileSnapshot(PAGE);
});

test("the command reference lists every failure code under its exit status", () => {
  const codes = [...readFileSync(`${__dirname}/../../src/base/failure.ts`, "utf8").matchAll(/^ {2}(\w+): (\d+),$/gm)];
  const page = readFileSync(PAGE, "utf8");
  expect(codes.length).toBeGreaterThan(10);
  for (const [, code, status] of codes) expect(page).toMatch(new RegExp(`^\\| ${status} .*\`${code}\``, "m"));
});
