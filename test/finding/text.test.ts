import { applyPatch, diffLines } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { textFinder } from "../../src/note/find-text";
import { fold } from "../../src/note/heading";
import { unifiedHunks } from "../../src/commands/show";
import { runs } from "../properties/runs";

const linesWith = (text, note) => Array.from(textFinder(text)(note), ({ line }) => line);

test.for([
  ["οδος", "ΟΔΟΣ"],
  ["οδοσ", "οδος"],
  ["strasse", "Straße"],
  ["STRAẞE", "straße"],
  ["café", "CAFE\u0301"],
  ["한글", "한글".normalize("NFD")],
  ["office", "oﬃce"],
  ["istanbul", "İSTANBUL"],
  ["ılık", "ILIK"],
  ["(a+[b]\\$)", "(A+[B]\\$)"],
  ["k", "\u212a"],
  ["𐐀", "𐐨"],
  ["q\u0323\u0307", "Q\u0307\u0323"],
  ["ᾳ", "ΑΙ"],
])("%s and %s find each other", ([one, other]) => {
  expect([linesWith(one, `-\n(${other})`), linesWith(other, `-\n(${one})`)]).toEqual([[2], [2]]);
});

test.for([
  ["cafe", "cafe\u0301"],
  ["café", "cafe"],
  ["하", "한".normalize("NFD")],
  ["a b", "a\nb"],
  ["a long text that differs here", "a long text that differs there"],
])("%s is not found in %s", ([text, note]) => {
  expect(linesWith(text, note)).toEqual([]);
});

test("the pattern loses no line that folding each line would find", () => {
  const letters = [
    ..."asSßẞiIİıſeéΣσςαᾳΐﬃfK한하中𐐀🙂 ",
    "\u0301",
    "\u0307",
    "\u0323",
    "\u0345",
    "\u1112",
    "\u1161",
    "\u11ab",
    "\u0f73",
    "\u09cb",
    "\u09c7",
  ];
  const text = (most) =>
    fc.array(fc.constantFrom(...letters), { minLength: 1, maxLength: most }).map((all) => all.join(""));
  fc.assert(
    fc.property(text(3), fc.array(text(12), { maxLength: 30 }), (sought, drawn) => {
      const lines = [...drawn, ...drawn.map((line) => line + sought.normalize("NFD").toUpperCase())];
      const expected = lines.flatMap((line, index) => (fold(line).includes(fold(sought)) ? [index + 1] : []));
      expect(linesWith(sought, lines.join("\n"))).toEqual(expected);
    }),
    runs(1000),
  );
});

test("a text is found at any place, also beside bytes that are not UTF-8", () => {
  const filler = fc.array(fc.constantFrom([0xc5, 0xbe], [0x0a], [0x0a], [0x61], [0xe2], [0x80], [0xf0, 0x9f]), {
    maxLength: 60,
    size: "max",
  });
  const find = textFinder("ŽAb");
  fc.assert(
    fc.property(filler, filler, fc.boolean(), (before, after, isThere) => {
      const note = Buffer.from([...before.flat(), ...(isThere ? Buffer.from("žab") : []), ...after.flat()]);
      const valid = Buffer.from(note.toString().replaceAll("\ufffd", ""));
      const line = before.flat().filter((byte) => byte === 0x0a).length + 1;
      for (const bytes of [note, valid])
        expect(Array.from(find(bytes.toString()), (found) => found.line)).toEqual(isThere ? [line] : []);
    }),
    runs(1000),
  );
});

test("every letter is found by its folded form", () => {
  const letters = Array.from({ length: 0x1f000 }, (_, code) => String.fromCodePoint(code));
  const changed = letters.filter((letter) => fold(letter) !== letter);
  expect(changed.filter((letter) => linesWith(fold(letter), letter).length === 0)).toEqual([]);
});

test("a text is found after thousands of different characters", () => {
  const many = Array.from({ length: 20_000 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join("");
  expect(linesWith("登录", `${many}\n登${many}\n登录`)).toEqual([3]);
});

const patched = (before, after) => applyPatch(before, `--- a\n+++ b\n${unifiedHunks(before, after)}`);
const edits = (before, after) => unifiedHunks(before, after).match(/^[-+]/gm)?.length ?? 0;

test("a diff turns one note into the other, in the fewest lines", () => {
  const note = fc
    .array(fc.constantFrom("a", "a", "a", "b", "c", "", "-- d", "e", "f"), { maxLength: 40, size: "max" })
    .map((all) => all.join("\n"));
  fc.assert(
    fc.property(note, note, note, (shared, one, other) => {
      const [before, after] = [one + shared + other, other + shared + one.slice(2)];
      expect(patched(before, after)).toBe(after);
      const fewest = diffLines(before, after).reduce(
        (sum, part) => sum + (part.added || part.removed ? part.count : 0),
        0,
      );
      expect(edits(before, after)).toBe(fewest);
    }),
    runs(300),
  );
});

test("a long note is compared with none, and a diff that would take too long is refused", () => {
  const lines = Array.from({ length: 30_000 }, (_, index) => `- Step ${index} is done and is tested.\n`);
  expect(edits("", lines.join(""))).toBe(30_000);
  expect(() => unifiedHunks(lines.join(""), lines.toReversed().join(""), 10)).toThrow("too many lines to compare");
});
