import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../support/sandbox";

const docs = readdirSync(resolve(PROJECT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...docs.map((name) => `docs/${name}`)];

const anchorsOf = (file: string) =>
  [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.for(PAGES)("the links and source paths of %s lead somewhere", (page) => {
  const file = resolve(PROJECT, page);
  const text = readFileSync(file, "utf8");
  const broken = [...text.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? resolve(dirname(file), path) : file;
    return !existsSync(target) || (anchor !== "" && !anchorsOf(target).includes(anchor));
  });
  const gone = [...text.matchAll(/`(\w+\/[\w/-]+\.(?:ts|mjs))`/g)].filter(
    ([, path]) => !existsSync(resolve(PROJECT, path)) && !existsSync(resolve(PROJECT, "src", path)),
  );
  expect([...broken, ...gone].map(([found]) => found)).toEqual([]);
});
