// The board on a terminal: no line is wider than the window, counted in cells.
import stringWidth from "string-width";
import type { Remark } from "./page-data";
import { GAP, HEADINGS, type TableRow } from "./table";

type Style = "bold" | "dim" | "red" | "yellow" | "green";
type Paint = (style: Style, text: string) => string;

const [BRANCH, WORKTREE, AGE, AGENT] = [0, 1, 2, 4];
const MARK_WIDTH = 2;
const INDENT = "    ";
/** How far each column shrinks to make room for Next Action beside it, and how far when that goes below. */
const ROOMY = [24, 14, Infinity, Infinity, 11];
const TIGHT = [16, 8, Infinity, Infinity, 5];
const LEAST_NEXT = 24;
const WANTED_NEXT = 48;
const TONES = { alert: "red", warning: "yellow", active: "green", quiet: undefined } as const;
const graphemes = new Intl.Segmenter();

export function fittedTable(rows: readonly TableRow[], summary: string[], columns: number, paint: Paint): string[] {
  const footer = summary.flatMap((line) => wrap(line, columns)).map((line) => cutEnd(line, columns));
  if (rows.length === 0) return footer;
  const cellsOf = ({ cells, isStale }: TableRow): string[] =>
    isStale ? cells.with(AGE, `${cells[AGE] ?? ""} stale`) : cells;
  const table = [HEADINGS.slice(0, -1), ...rows.map(cellsOf)];
  const natural = ROOMY.map((_, column) =>
    table.reduce((most, cells) => Math.max(most, stringWidth(cells[column] ?? "")), 0),
  );
  const longestNext = rows.reduce((most, { next }) => Math.max(most, stringWidth(next)), HEADINGS.at(-1)?.length ?? 0);

  const beside = shrink(natural, ROOMY, columns - GAP.length - Math.min(longestNext, WANTED_NEXT));
  const nextWidth = columns - GAP.length - lineWidth(beside);
  const isStacked = nextWidth < Math.min(longestNext, LEAST_NEXT);
  const widths = isStacked ? shrink(natural, TIGHT, columns) : beside;

  /** Cuts at the window's edge before it paints, because an escape code has no width to cut. */
  const line = (parts: [text: string, style?: Style][]): string => {
    let room = columns;
    const shown = parts.map(([text, style]) => {
      const part = stringWidth(text) > room ? cutEnd(text.trimEnd(), room) : text;
      room -= stringWidth(text);
      return style && part.trim() !== "" ? paint(style, part) : part;
    });
    return shown.join("").trimEnd();
  };
  const factParts = (cells: string[], styleOf: (column: number) => Style | undefined): [string, Style?][] =>
    widths.map((width, column) => {
      // The end of a path tells more than its start.
      const text = (column === WORKTREE ? cutStart : cutEnd)(cells[column] ?? "", width);
      const isLast = isStacked && column === AGENT;
      return [isLast ? text : text + " ".repeat(width - stringWidth(text)) + GAP, styleOf(column)];
    });

  const heading = line([
    ["  "],
    ...factParts(HEADINGS, () => "dim"),
    [isStacked ? "" : (HEADINGS.at(-1) ?? ""), "dim"],
  ]);
  /** A command that was cut could not be copied, so one that is too long goes below. */
  const detailLines = ({ tone, text, command }: Remark, usual: Style | undefined): string[] => {
    const said: [string, Style?][] = [[INDENT], [text, usual ?? TONES[tone]]];
    if (command === undefined) return [line(said)];
    if (stringWidth(`${INDENT}${text}  → ${command}`) <= columns) return [line([...said, [`  → ${command}`, "dim"]])];
    const isLong = stringWidth(`${INDENT}→ ${command}`) > columns;
    const below = `→ ${isLong ? command.replace(" --repo ", " \\\n  --repo ") : command}`.split("\n");
    return [line(said), ...below.map((part) => line([[INDENT], [part, "dim"]]))];
  };
  const body = rows.flatMap((row) => {
    const { next, isOpen, isStale, alerts, details } = row;
    const usual = isOpen ? undefined : "dim";
    const styleOf = (column: number): Style | undefined =>
      usual ?? (column === BRANCH ? "bold" : column === AGE && isStale ? "yellow" : undefined);
    const mark: [string, Style?] = alerts.length > 0 ? ["! ", "red"] : isStale ? ["! ", "yellow"] : ["  "];
    return [
      line([mark, ...factParts(cellsOf(row), styleOf), [isStacked ? "" : next, usual]]),
      ...(isStacked ? [line([[INDENT], [next, usual]])] : []),
      ...details.flatMap((detail) => detailLines(detail, usual)),
    ];
  });
  return [heading, ...body, ...footer.map((text) => paint("dim", text))];
}

function lineWidth(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + width + GAP.length, MARK_WIDTH - GAP.length);
}

/** Takes from the column with most to spare until the line fits or none can give. */
function shrink(natural: readonly number[], least: readonly number[], room: number): number[] {
  const widths = natural.map((width) => Math.min(width, Math.max(room, WANTED_NEXT)));
  while (lineWidth(widths) > room) {
    const spare = widths.map((width, column) => width - (least[column] ?? 0));
    const column = spare.indexOf(Math.max(...spare));
    if ((spare[column] ?? 0) <= 0) break;
    widths[column] = (widths[column] ?? 0) - 1;
  }
  return widths;
}

function cutEnd(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  return width > 0 ? `${fitting(charactersOf(text), width - 1).join("")}…` : "";
}

function cutStart(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  return `…${fitting(charactersOf(text).reverse(), width - 1)
    .reverse()
    .join("")}`;
}

function charactersOf(text: string): string[] {
  return Array.from(graphemes.segment(text), ({ segment }) => segment);
}

function fitting(characters: readonly string[], width: number): string[] {
  let room = width;
  const overflow = characters.findIndex((character) => (room -= stringWidth(character)) < 0);
  return characters.slice(0, overflow === -1 ? undefined : overflow);
}

/** Counts every character as narrow, as our own words are. */
function wrap(text: string, columns: number): string[] {
  return (text.match(new RegExp(`\\S.{0,${columns - 1}}(?= |$)|\\S{${columns}}`, "g")) ?? []).map((line) =>
    line.trimEnd(),
  );
}
