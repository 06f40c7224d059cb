// The page is fixed markup and inert JSON. No text from a repository ever stands in the markup itself.
import { loadCrypto } from "../base/builtins";
import { compareText, safeText } from "../base/text";
import { parseTime } from "../base/time";
import type { Timeline, TimelineLane } from "../ops/board/shapes";
import type { PageFormat } from "../ops/board/write-page";
import { stampOfTime } from "../record/name";
import type { IndexData, LaneData, MarkData, RecordData } from "./page-data";
import { remarksOf } from "./remarks";

/** The files of page/, which the build bundles and sets here as JSON. */
declare const BOARD_PAGE: string;

const { script, style, body } = JSON.parse(BOARD_PAGE) as Record<"script" | "style" | "body", string>;
const OPENING = "<!doctype html>\n<!-- majordomus board -->\n";

export const PAGE_FORMAT: PageFormat = { opening: OPENING, render };

function* render({ project, now, lanes, records }: Timeline): Generator<string, void> {
  yield `${OPENING}<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy()}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Board</title>
<style>${style}</style>
</head>
<body>
${body}<div id="records" hidden>\n`;
  const marks: (MarkData & { stamp: string })[] = [];
  for (const { origin, header, note, ...mark } of records) {
    marks.push({ ...mark, time: parseTime(header.created_at) ?? now, position: marks.length });
    yield dataElement("", { header: { id: mark.id, origin, ...header }, note: note.replaceAll("\r\n", "\n") });
  }
  for (const [lane, { row }] of lanes.entries()) {
    const [task] = row?.handover ? [] : (row?.tasks ?? []);
    if (!task) continue;
    const time = parseTime(row?.updated_at ?? "") ?? now;
    marks.push({
      id: task.id,
      lane,
      kind: "task",
      title: task.task,
      time,
      stamp: stampOfTime(time),
      position: marks.length,
    });
    yield dataElement("", { header: { id: task.id, scope: task.scope, worktree: task.worktree }, note: task.task });
  }
  marks.sort(
    (left, right) => compareText(left.stamp, right.stamp) || left.time - right.time || compareText(left.id, right.id),
  );
  const titles = new Map(marks.map(({ id, title }) => [id, title]));
  const index = { project, now, lanes: lanes.map((lane) => laneData(lane, titles)), marks, leftOut: "" };
  yield `</div>\n${dataElement(' id="index"', index)}<script>${script}</script>\n</body>\n</html>\n`;
}

function laneData({ branch, row }: TimelineLane, titles: Map<string, string>): LaneData {
  const leading = row?.handover?.id ?? row?.tasks[0]?.id;
  return {
    branch,
    objective: titles.get(leading ?? "") ?? "",
    next: row?.next_action ?? "",
    isOpen: row?.status === "open",
    leading,
    remarks: row ? remarksOf(row) : [{ tone: "quiet", badge: "not yours", text: "not yours" }],
    lasting: [],
  };
}

function contentSecurityPolicy(): string {
  const hashOf = (text: string): string =>
    `'sha256-${loadCrypto().createHash("sha256").update(text).digest("base64")}'`;
  return [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; ");
}

function dataElement(attributes: string, data: IndexData | RecordData): string {
  // Marks that reorder text are spelt out, so that a name cannot pass for another.
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? safeText(value) : value));
  // Without a `<` nothing can end the element early.
  return `<script type="application/json"${attributes}>${json.replaceAll("<", "\\u003c")}</script>\n`;
}
