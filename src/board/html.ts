// The page is fixed markup and inert JSON. No text from a repository ever stands in the markup itself.
import { byteLength, compareText, counted, safeText } from "../base/text";
import { parseTime } from "../base/time";
import { loadCrypto } from "../base/world";
import { entryOfUnnoted, laneOfThread, type PageEntry } from "./lanes";
import type { LaneData, MarkData } from "./page-data";
import type { Timeline, TimelineLane } from "./shapes";
import type { PageFormat } from "./write-page";

/** The files of page/, which the build bundles and sets here as JSON. */
declare const BOARD_PAGE: string;

const { script, style, body } = JSON.parse(BOARD_PAGE) as Record<"script" | "style" | "body", string>;
const OPENING = "<!doctype html>\n<!-- majordomus board -->\n";

/** A browser opens this much in a second or two. */
const MAX_MEGABYTES = 20;
/** For the index's own keys, and the line on what was left out. */
const SPARE_BYTES = 2000;

/** `onCut` hears what did not fit. With `all` everything does. */
export function pageFormat(all: boolean, onCut: (line: string) => void): PageFormat {
  return { opening: OPENING, render: (timeline) => render(timeline, all ? Infinity : MAX_MEGABYTES * 1e6, onCut) };
}

function* render(timeline: Timeline, maxBytes: number, onCut: (line: string) => void): Generator<string, void> {
  const { project, now, total, unnoted } = timeline;
  const head = `${OPENING}<html lang="en">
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
  const tail = `<script>${script}</script>\n</body>\n</html>\n`;
  yield head;
  let room = maxBytes - byteLength(head + tail) - SPARE_BYTES;
  let leftOut = "";
  const lanes = new Map<LaneData, number>();
  const entries: (Omit<PageEntry, "data"> & Pick<MarkData, "position">)[] = [];
  for (const { data, lane, ...entry } of entriesOf(timeline)) {
    const element = dataElement("", data);
    const placed = { ...entry, position: entries.length };
    room -= byteLength(element + inert(placed) + (lanes.has(lane) ? "" : inert(lane)));
    if (room < 0) {
      const older = counted(total + unnoted.length - entries.length, "older record");
      leftOut = `Left out to keep the page within ${MAX_MEGABYTES} MB: ${older}. \`--all\` writes every one.`;
      onCut(leftOut);
      break;
    }
    lanes.set(lane, Math.max(entry.time, lanes.get(lane) ?? 0));
    entries.push({ ...placed, lane });
    yield element;
  }
  const ordered = [...lanes].sort(
    ([left, leftTime], [right, rightTime]) => Number(right.isOpen) - Number(left.isOpen) || rightTime - leftTime,
  );
  const positions = new Map(ordered.map(([lane], position) => [lane, position]));
  const marks = entries
    .sort((left, right) => left.order - right.order || left.time - right.time || compareText(left.id, right.id))
    .map((entry) => ({ ...entry, lane: positions.get(entry.lane), order: undefined }));
  const index = { project, now, lanes: [...positions.keys()], marks, leftOut };
  yield `</div>\n${dataElement(' id="index"', index)}${tail}`;
}

function* entriesOf({ unnoted, records, root, now }: Timeline): Generator<PageEntry, void> {
  yield* unnoted.map((row) => entryOfUnnoted(row, root));
  const lanes = new Map<TimelineLane, LaneData>();
  for (const { lane: thread, origin, header, note, ...mark } of records) {
    const lane = lanes.get(thread) ?? laneOfThread(thread, root);
    lanes.set(thread, lane);
    const data = { header: { id: mark.id, origin, ...header }, note: note.replaceAll("\r\n", "\n") };
    yield { ...mark, lane, data, time: parseTime(header.created_at) ?? now };
  }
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

function dataElement(attributes: string, data: object): string {
  return `<script type="application/json"${attributes}>${inert(data)}</script>\n`;
}

function inert(data: object): string {
  // Marks that reorder text are spelt out, so that a name cannot pass for another.
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === "string" ? safeText(value) : value));
  // Without a `<` nothing can end the element early.
  return json.replaceAll("<", "\\u003c");
}
