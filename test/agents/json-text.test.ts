import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { appendItem, removeAt, setKey } from "../../src/hosts/setup/json-text";

const gap = fc.constantFrom("", " ", "\n  ", "\r\n\t", " /* kept */ ", " // kept\n", "\n// kept, }\n  ");
const list = (open: string, close: string, member: (index: number) => string) =>
  fc.tuple(fc.array(fc.tuple(gap, gap), { maxLength: 3 }), fc.boolean(), gap).map(([gaps, hasTrailingComma, last]) => {
    const members = gaps.map(([before, after], index) => before + member(index) + after);
    return open + members.join(",") + (hasTrailingComma && gaps.length > 0 ? "," : "") + last + close;
  });
const comments = (text: string) => text.split("kept").length;

function read(text: string) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

test("adding and removing a key changes that key alone, however the object is laid out", () => {
  const objects = list("{", "}", (index) => `"k${index}": ${index}`);
  const property = fc.property(objects, fc.constantFrom("new", "k0", "k1", "k2"), (text, doomed) => {
    const added = setKey(text, ["new"], { a: [1] });
    expect(read(added)).toEqual({ ...read(text), new: { a: [1] } });
    const removed = removeAt(added, [doomed]);
    expect(read(removed)).toEqual({ ...read(added), [doomed]: undefined });
    expect(comments(removed)).toBe(comments(text));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("so does adding and removing an item of a list", () => {
  const property = fc.property(list('{"l": [', "]}", String), fc.nat(3), (text, index) => {
    const added = appendItem(text, ["l"], "new");
    expect(read(added).l).toEqual([...read(text).l, "new"]);
    const removed = removeAt(added, ["l", index]);
    expect(read(removed).l ?? []).toEqual(read(added).l.toSpliced(index, 1));
    expect(comments(removed)).toBe(comments(text));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
