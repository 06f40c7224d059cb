// The board as text. On a terminal no line is wider than the window, counted in cells; a pipe gets whole lines.
import { safeLine } from "../base/text";
import { describeAge } from "../base/time";
import type { Paint } from "../system/process";
import { firstFew } from "./remarks";
import type { Board, Row } from "./rows";

type Style = Parameters<Paint>[0];
type Part = [text: string, style?: Style];

export interface Screen {
  /** Infinity for a pipe. */
  columns: number;
  widthOf: (text: string) => number;
  paint: Paint;
  now: number;
  /** From a folder above several repositories: what a command needs in order to reach this one. */
  repo?: string;
}

/** Each with the most of the window that it may take. */
const COLUMNS = { BRANCH: 0.3, WORKTREE: 0.18, AGE: 1, "GIT STATE": 1, AGENT: 0.14 };
const [GAP, INDENT] = ["  ", "    "];
/** With less room than this beside the columns, Next Action goes below them. */
const LEAST_NEXT = 36;
const TONES = { alert: "red", warning: "yellow", active: "green", quiet: "dim" } as const;

export function boardLines({ threads, thread_counts, discarded }: Board, all: boolean, screen: Screen): string[] {
  const lines = threads.length > 0 ? tableLines(threads, screen) : [];
  if (!threads.some(({ status }) => status === "open")) lines.push(line([["No open work."]], screen));
  if (discarded) {
    const text = `Reset or stashed here: ${firstFew(discarded.files)}`;
    lines.push(...withCommand([text], `majordomus restore ${discarded.snapshot}`, screen));
  }
  const closed = Object.entries(thread_counts).filter(([status, count]) => count > 0 && status !== "open");
  const unlisted = closed.map(([status, count]) => `${count} ${status}`).join(", ");
  if (unlisted && !all)
    lines.push(...withCommand([`Not listed: ${unlisted}`, "dim"], "majordomus board --all", screen));
  return lines;
}

function tableLines(rows: readonly Row[], screen: Screen): string[] {
  const { columns, widthOf, now } = screen;
  const cellsOf = ({ branch, place, updated_at, git_state, agent, status, next }: Row): string[] => {
    const age = describeAge(Date.parse(updated_at), now).replace(/ ago|.* in the /, "");
    const action = status === "open" ? next : `(${status}) ${next}`;
    return [branch, place, age, git_state ?? "-", agent ?? "-", action].map(safeLine);
  };
  const headings = [...Object.keys(COLUMNS), "NEXT ACTION"];
  const table = [headings, ...rows.map(cellsOf)];
  const widest = (column: number): number =>
    table.reduce((most, cells) => Math.max(most, widthOf(cells.at(column) ?? "")), 0);
  const widths = Object.values(COLUMNS).map((share, column) => Math.min(widest(column), Math.ceil(columns * share)));
  const room = widths.reduce((left, width) => left - width - GAP.length, columns - GAP.length);
  const isStacked = room < Math.min(widest(-1), LEAST_NEXT);
  const cellLine = (mark: Part, cells: string[], style?: Style): string => {
    const padded = widths.map((width, column): Part => {
      // The end of a path tells more than its start.
      const text = cut(cells[column] ?? "", width, screen, headings[column] === "WORKTREE");
      return [text + " ".repeat(width - widthOf(text)) + GAP, style ?? (column === 0 ? "bold" : undefined)];
    });
    return line([mark, ...padded, [isStacked ? "" : (cells.at(-1) ?? ""), style]], screen);
  };

  const body = rows.flatMap((row) => {
    const { attention, title, command, remarks } = row;
    const [cells, usual] = [cellsOf(row), row.status === "open" ? undefined : ("dim" as const)];
    const colour = attention.some((need) => need !== "stale") ? "red" : "yellow";
    return [
      cellLine([attention.length > 0 ? "! " : GAP, colour], cells, usual),
      ...withCommand([INDENT + title, usual], command, screen),
      ...(isStacked ? [line([[`${INDENT}${usual ? "" : "next: "}${cells.at(-1) ?? ""}`, usual]], screen)] : []),
      ...remarks.flatMap(({ text, tone, command }) =>
        withCommand([INDENT + text, usual ?? TONES[tone]], command, screen),
      ),
    ];
  });
  return [cellLine([GAP], headings, "dim"), ...body];
}

/** A command that was cut could not be copied, so one that does not fit beside its text goes below it. */
function withCommand([said, style]: Part, given: string | undefined, screen: Screen): string[] {
  const { columns, repo, widthOf } = screen;
  const text: Part = [safeLine(said), style];
  if (given === undefined) return [line([text], screen)];
  const whole = safeLine(repo && !given.includes(" --repo ") ? `${given} --repo ${repo}` : given);
  const command = `${columns === Infinity ? "->" : "→"} ${whole}`;
  if (widthOf(text[0] + GAP + command) <= columns) return [line([text, [GAP + command, "dim"]], screen)];
  const below = widthOf(INDENT + command) > columns ? command.replace(" --repo ", " \\\n  --repo ") : command;
  return [line([text], screen), ...below.split("\n").map((part) => line([[INDENT + part, "dim"]], screen))];
}

/** Cuts at the window's edge before it paints, because an escape code has no width to cut. */
function line(parts: readonly Part[], screen: Screen): string {
  const { paint, widthOf } = screen;
  let room = screen.columns;
  const shown = parts.map(([text, style]) => {
    const part = widthOf(text) > room ? cut(text.trimEnd(), room, screen) : text;
    room -= widthOf(text);
    return style ? part.replace(/\S.*/, (words) => paint(style, words)) : part;
  });
  return shown.join("").trimEnd();
}

function cut(text: string, width: number, { widthOf }: Screen, keepsEnd = false): string {
  if (widthOf(text) <= width) return text;
  const characters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  let room = width - 1;
  const count = (keepsEnd ? characters.toReversed() : characters).findIndex((each) => (room -= widthOf(each)) < 0);
  if (keepsEnd) return `…${characters.slice(characters.length - count).join("")}`;
  return width > 0 ? `${characters.slice(0, count).join("")}…` : "";
}
