import { describe, expect, test } from "vitest";
import { carryOn, itemText, lastingChanges } from "../../src/note/lasting";
import { DEFAULT_POLICY } from "../../src/policy/policy";
import { note } from "../support/sandbox";

function after(...tails: string[]) {
  const notes = tails.map((tail, index) => ({ id: `n${index + 1}`, note: note() + tail }));
  return carryOn(notes, DEFAULT_POLICY);
}
const textsOf = (tail: string) => after(tail).map(({ text }) => text);
const carried = (...tails: string[]) =>
  after(...tails).flatMap((item) => (item.inNewest ? [] : `${item.note} ${item.text}`));

test.each([
  ...["Decisions", "🧭 Key decisions made", "Decision log", "Constraints & preferences", "Do NOT touch", "Dead-ends"],
  ...["What didn’t work", "Things I tried", "Failed approaches", "Known Issues", "3. Gotchas", "Open questions (2)"],
  ...[
    "What went wrong",
    "Approaches that failed",
    "Current issues",
    "Problems encountered",
    "Unanswered",
    "Decision 2",
  ],
  ...["Known bugs, not fixed yet", "Open issues (to be resolved)", "Resolved decisions", "Decisions: 2026-01-02"],
  ...["Rozhodnutí", "Slepe ulicky", "Známé problémy", "Otevřené otázky", "Entscheidungen", "Décisions", "Decisões"],
  ...["Preguntas abiertas", "Принятые решения", "已知问题", "決定事項", "결정 사항", "Kısıtlar", "Błędy i pułapki"],
])("%s is a lasting heading", (heading) => {
  expect(textsOf(`## ${heading}\n- x\n`)).toEqual(["- x"]);
});

test.each([
  "Files changed",
  "Resolved questions",
  "Known issues (fixed)",
  "Decision engine",
  "Superseded decisions",
  "Log: fix known issues",
])("%s is not", (heading) => {
  expect(textsOf(`# ${heading}\n- x\n`)).toEqual([]);
});

test("the policy adds headings, and a title is none", () => {
  const rules = { ...DEFAULT_POLICY, lastingSections: ["Customer promises"] };
  const markdown = "# Fix the known issues\n## Goal\n- a\n## Files\n- b\n## **Customer Promises**\n- c\n";
  expect(carryOn([{ id: "n", note: markdown }], rules).map(({ text }) => text)).toEqual(["- c"]);
});

test.each<[string, string[]]>([
  ["# Decisions\n- a\n  goes on\n  - why\n\n  more\n2. b\n", ["- a\n  goes on\n  - why\n\n  more", "2. b"]],
  ["# Decisions\none\ntwo\n\nthree\n```\ncode\n```\n", ["one\ntwo", "three\n```\ncode\n```"]],
  ["# Decisions\n| What | Why |\n|---|---|\n| a | b |\n| c | d |\n", ["| a | b |", "| c | d |"]],
  ["# Decision: use files\n# Decisions\n## Storage\n- a\n# Files\n- b\n", ["use files", "- a"]],
  ["# Decisions\n- None.\n- <one each>\n- TBD\n<!-- why -->\n- ~~old~~\n- [x] settled\n", []],
  ["- plain\n  - [ ] nested\n- [x] done\n> - [ ] quoted\n```\n- [ ] code\n```\n", ["- [ ] nested", "> - [ ] quoted"]],
  ["•\xa0[ ] a\n-\xa0[\xa0]\xa0b\n", ["•\xa0[ ] a", "-\xa0[\xa0]\xa0b"]],
  ["# Open questions\n## Answered\n- a\n## Fixed fees\n- b\n# Decisions\n## Resolved\n- c\n", ["- b", "- c"]],
  [
    "# Gotchas\nRun this first:\n```\nmake\n```\n\n**Mind the cache**\n",
    ["Run this first:\n```\nmake\n```", "**Mind the cache**"],
  ],
  ["\n**Gotchas:**\n- a\n\nprose\n\nFiles:\n- b\n", ["- a"]],
])("the items of %j are %j", (tail, items) => {
  expect(textsOf(tail)).toEqual(items);
});

test("an item keeps the words that introduce its list", () => {
  const items = after("# Decisions\nWe rejected:\n\n- Redis\n\n**We chose:**\n- files\n\nFor now.\n");
  expect(items.map(({ heading, text }) => [heading, text])).toEqual([
    ["Decisions / We rejected", "- Redis"],
    ["Decisions / We chose", "- files"],
    ["Decisions", "For now."],
  ]);
});

describe("an item", () => {
  const DECIDED = "# Decisions\n- Amounts stay integers\n";
  const TO_DO = "- [ ] rotate the staging key\n";

  test("outlives notes that lack it, once, with the last note that listed it", () => {
    expect(carried(DECIDED, "", "")).toEqual(["n1 - Amounts stay integers"]);
    expect(carried(DECIDED, "# Gotchas\n1. **amounts** stay integers.\n", "")).toEqual([
      "n2 1. **amounts** stay integers.",
    ]);
  });

  test("is not carried while the newest note has it anywhere", () => {
    expect(carried(DECIDED, "- amounts stay integers\n")).toEqual([]);
    expect(carried(DECIDED, "- amounts stay integers\n", "")).toHaveLength(1);
  });

  test("differs from one with another number or sign", () => {
    expect(textsOf("# Constraints\n- n < 1.5\n- n < 15\n- n > 15\n- n > -15\n")).toHaveLength(4);
  });

  test.each([
    [TO_DO, "* [X] Rotate the staging key.\n"],
    [TO_DO, "- [x] rotate the staging key (done on Monday)\n"],
    [TO_DO, "- [x] rotate the staging key <!-- Monday -->\n"],
    ["- [ ] rotate the key <!-- ask Ann -->\n", "- [x] rotate the key\n"],
    [TO_DO, "- [ ] ~~rotate the staging key~~\n"],
    [DECIDED, "# Decisions\n- ~~Amounts stay integers~~ no longer\n"],
    [DECIDED, "We dropped ~~amounts stay\nintegers~~ today.\n"],
    ["# Decisions\n- **Money**: integers\n", "- **Money**: ~~integers~~\n"],
    ["# Decisions\n- **Money**: integers\n", "# Decisions\n- **Money**: ~~integers~~\n"],
    [`${DECIDED}  - floats drift\n`, "- ~~Amounts stay integers~~\n"],
  ])("%j is retired by %j", (first, second) => {
    expect(after(first, "", second, "")).toEqual([]);
  });

  test.each(["- [x] rotate the staging key ring\n", "```\n~~rotate the staging key~~\n```\n"])(
    "stays after %j",
    (second) => {
      expect(carried(TO_DO, second)).toHaveLength(1);
    },
  );

  test("comes back when a note lists it again", () => {
    expect(carried(DECIDED, "~~Amounts stay integers~~\n", DECIDED, "")).toEqual(["n3 - Amounts stay integers"]);
  });
});

test.each([
  ["- Use Postgres", "- ~~Use Postgres~~ Use SQLite", ["- Use SQLite"]],
  ["- Port 80", "- ~~Port 80~~ → port 8080", ["- port 8080"]],
  ["- Money: floats", "- Money: ~~floats~~ integers", ["- Money: ~~floats~~ integers"]],
  ["- Use Postgres, because it is there", "- ~~Use Postgres~~", []],
  ["- It leaks", "- ~~It leaks~~ fixed in the last commit", []],
  ["- It leaks", "- ~~It leaks~~ (never did)", []],
  ["- Use Postgres for orders", "- ~~Use Postgres~~", ["- Use Postgres for orders"]],
])("%j, revised as %j, leaves %j", (first, second, left) => {
  expect(after(`# Decisions\n${first}\n`, `# Decisions\n${second}\n`, "").map(({ text }) => text)).toEqual(left);
});

describe("striking a part", () => {
  const TABLE = "| What | Choice | Why |\n|---|---|---|\n";
  const left = (...lists: string[]) =>
    after(...lists.map((list) => `# Decisions\n${list}\n`), "").map(({ text }) => text);

  test.each([
    ["- Use Postgres for storage.", "- Use ~~Postgres~~ SQLite for storage."],
    ["- Use Postgres for storage.", "1. use SQLite ~~Postgres~~ for **storage**"],
    ["- Use Postgres for storage.", "- Use ~~Postgres~~ → one SQLite file for storage (no server)."],
    ["- Use Postgres for storage.", "- Use Postgres for ~~storage~~ reports."],
    ["- Use Postgres for storage.\n  - it scales", "- Use ~~Postgres~~ SQLite for storage."],
    ["- Use Postgres, because it scales", "- Use ~~Postgres~~ SQLite, because it is a file"],
    ["- Retry 3 times, 10 s apart", "- Retry ~~3~~ 5 times, ~~10~~ 30 s apart"],
    ["- Use ~~MySQL~~ Postgres for storage", "- Use ~~MySQL~~ ~~Postgres~~ SQLite for storage"],
    ["- Use ~~MySQL~~ Postgres for storage", "- Use ~~Postgres~~ SQLite for storage"],
    ["- Use ~~MySQL~~ Postgres for storage", "- Use Postgres for storage"],
    ["- 存储使用文件系统", "- 存储使用~~文件~~数据库系统"],
    ["- [ ] rotate the staging key", "- [ ] rotate the ~~staging~~ live key"],
    ["| Storage | Postgres | it scales |", "| Storage | ~~Postgres~~ SQLite | it scales |"],
    ["| Storage | Postgres | it scales |", "| Storage | ~~Postgres~~ SQLite | no server |"],
  ])("retires %j for %j", (first, second) => {
    expect(left(first, second)).toEqual([second]);
    expect(left(first, second, second)).toEqual([second]);
  });

  test.each([
    ["- Use Postgres for reports.", "- Use ~~Postgres~~ SQLite for storage."],
    ["- Never use Postgres for storage.", "- Use ~~Postgres~~ SQLite for storage."],
    ["- Use Postgres", "- In tests, use ~~Postgres~~ SQLite"],
    ["- Port 800", "- Port ~~80~~ 8080"],
    ["- Use Postgres for storage.", "- Use\n  ```\n  ~~Postgres~~ SQLite for storage.\n  ```"],
    ["| Reports | Postgres | it scales |", "| Storage | ~~Postgres~~ SQLite | it scales |"],
  ])("keeps %j beside %j", (first, second) => {
    expect(left(first, second)).toEqual([first, second]);
  });

  test("does not retire an item whose words it merely holds among others", () => {
    const [general, narrow] = ["- Timeout is 30 s", "- Timeout of the health check is ~~30~~ 5 s"];
    expect(left(general, narrow)).toEqual([general, narrow]);
  });

  test("retires only the item that it repeats most fully", () => {
    const [plain, cold] = ["- Use Postgres for storage", "- Use Postgres for cold storage"];
    const revised = "- Use ~~Postgres~~ S3 for cold storage";
    expect(left(`${plain}\n${cold}`, revised)).toEqual([plain, revised]);
  });

  test("retires only the row that it repeats, however often", () => {
    const [rows, revised] = [
      "| DB | Postgres | orders |\n| DB | Postgres | users |",
      "| DB | ~~Postgres~~ SQLite | orders |",
    ];
    expect(left(TABLE + rows, TABLE + revised, TABLE + revised)).toEqual(["| DB | Postgres | users |", revised]);
  });

  test.each([
    ["| Postgres | storage |", "| ~~Postgres~~ SQLite | storage |", ["| SQLite | storage |"]],
    ["| Postgres | storage |", "| ~~Postgres~~ | ~~storage~~ |", []],
    ["- **Postgres** for storage", "- **~~Postgres~~ SQLite** for storage", ["- **SQLite** for storage"]],
  ])("at the start of %j, as in %j, leaves %j", (first, second, expected) => {
    expect(left(first, second)).toEqual(expected);
  });

  test("under another heading still leaves the new wording in the old one's place", () => {
    const items = after("# Decisions\n- Use Postgres here\n", "- Use ~~Postgres~~ SQLite here\n", "");
    expect(items).toMatchObject([{ heading: "Decisions", text: "- Use ~~Postgres~~ SQLite here" }]);
  });

  test("shows in what each note added and retired, where repeating and leaving out do not", () => {
    const tails = [
      `- [ ] ship\n# Decisions\n${TABLE}| Storage | Postgres | |\n| Logs | \`a \\| b\` | plain |\n`,
      "- [ ] ship\n",
      `- [x] ship\n# Decisions\n${TABLE}| Storage | ~~Postgres~~ SQLite | |\n`,
    ];
    const notes = tails.map((tail, index) => ({ id: `n${index + 1}`, note: note() + tail }));
    const changes = lastingChanges(notes, DEFAULT_POLICY);
    expect(changes.map(({ id, added, retired }) => [id, added.map(itemText), retired.map(itemText)])).toEqual([
      ["n1", ["- [ ] ship", "What: Storage; Choice: Postgres", "What: Logs; Choice: `a | b`; Why: plain"], []],
      ["n2", [], []],
      ["n3", ["What: Storage; Choice: ~~Postgres~~ SQLite"], ["- [ ] ship", "What: Storage; Choice: Postgres"]],
    ]);
  });
});
