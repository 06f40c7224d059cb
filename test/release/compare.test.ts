import { expect, test } from "vitest";
import { lostFrom, lostLines } from "./compare";

const THEN = { id: "a", newer: null, files: [{ path: "x" }] };

test("JSON may gain keys, at any depth", () => {
  expect(lostFrom(THEN, { ...THEN, thread: "t", files: [{ path: "x", size: 1 }] })).toEqual([]);
});

test.for([
  ["$.id", { id: "b" }],
  ["$.newer", { newer: undefined }],
  ["$.newer", { newer: {} }],
  ["$.files", { files: [{ path: "x" }, { path: "y" }] }],
  ["$.files", { files: { 0: { path: "x" } } }],
  ["$.files.0.path", { files: [{}] }],
] as const)("JSON may not lose or change %s", ([where, change]) => {
  expect(lostFrom(THEN, { ...THEN, ...change })).toEqual([expect.stringContaining(`${where} was`)]);
});

test("text may gain lines, but not lose, change or move one", () => {
  expect(lostLines(["a", "b"], ["new", "a", "new", "b"])).toEqual([]);
  expect(lostLines(["a", "b"], ["a", "b!"])).toEqual(["b"]);
  expect(lostLines(["a", "b"], ["b", "a"])).toEqual(["b"]);
});
