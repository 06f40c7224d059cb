import { Parser } from "commonmark";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scanExcerpt } from "../../src/note/scan";
import { blockLines } from "./markdown";
import { runs } from "./runs";

/** Each top-level heading as its last line and level, and each line of code that is not blank. */
function byCommonMark(text: string) {
  const headings: number[][] = [];
  let codeLines = 0;
  const walker = new Parser().parse(text).walker();
  for (let step = walker.next(); step !== null; step = walker.next()) {
    const { node, entering } = step;
    if (entering && node.type === "heading" && node.parent?.type === "document") {
      headings.push([node.sourcepos[1][0], node.level]);
    }
    if (node.type === "code_block") codeLines += (node.literal ?? "").split("\n").filter((line) => line.trim()).length;
  }
  return { headings, codeLines };
}

function byScanner(text: string) {
  const { lines, headings } = scanExcerpt(text);
  return {
    headings: headings.map(({ line, level }) => [line + (lines[line].kind === "text" ? 2 : 1), level]),
    codeLines: lines.filter(({ kind, text }) => kind === "code" && text.trim()).length,
  };
}

test("the scanner finds the headings and code that commonmark.js finds", () => {
  fc.assert(
    fc.property(blockLines, (lines) => {
      // Only a closed comment hides anything from us, so the last line closes whatever is open.
      const text = `${lines.join("\n")}\n-->\n`;
      expect(byScanner(text)).toEqual(byCommonMark(text));
    }),
    runs(3000),
  );
});

test("a line of HTML or a placeholder hides no more than a line of text does", () => {
  const html = fc.constantFrom("<div>", "</details>", "<one paragraph>", "<pre>", "<?php", "<![CDATA[", "[a]: b");
  fc.assert(
    fc.property(blockLines, html, (lines, line) => {
      const text = `${lines.join("\n")}\n-->\n`;
      expect(byScanner(text.replaceAll("text", line))).toEqual(byCommonMark(text));
    }),
    runs(1000),
  );
});
