// The board as text. On a terminal no line is wider than the window, counted in cells; a pipe gets whole lines.
import { safeLine } from "../base/text";
import { describeAge, parseTime } from "../base/time";
import { commandOf, firstFew, nextOf, remarksOf, titleOf, worktreeWords } from "./remarks";
import type { Board, BoardRow } from "./shapes";

type Style = "bold" | "dim" | "red" | "yellow" | "green";
type Part = [text: string, style?: Style];

export interface Screen {
  /** Infinity for a pipe. */
  columns: number;
  widthOf: (text: string) => number;
  paint: (style: Style, text: string) => string;
  /** The worktree, or the folder above several repositories, that the commands are for. */
  root: string;
  now: number;
  /** From such a folder: what a command needs in order to reach this repository. */
  repo?: string;
}

const HEADINGS = ["BRANCH", "WORKTREE", "AGE", "GIT STATE", "AGENT"];
const NEXT_HEADING = "NEXT ACTION";
const [BRANCH, WORKTREE] = [0, 1];
/** As wide as the mark before a row. */
const GAP = "  ";
const INDENT = "    ";
/** The most of the window that each column may take. */
const SHARES = [0.3, 0.18, 1, 1, 0.14];
/** With less room than this beside the columns, Next Action goes below them. */
const LEAST_NEXT = 36;
const TONES = { alert: "red", warning: "yellow", active: "green", quiet: "dim" } as const;
const CLOSED = ["quiet", "settled", "finished", "merged", "deleted"] as const;

export function boardLines(board: Board, all: boolean, screen: Screen): string[] {
  const { threads, thread_counts: counts, discarded } = board;
  const unlisted = CLOSED.flatMap((status) => (counts[status] > 0 ? `${counts[status]} ${status}` : [])).join(", ");
  const lost = discarded && `Reset or stashed here: ${firstFew(discarded.files)}`;
  return [
    ...(threads.length > 0 ? tableLines(threads, screen) : []),
    ...(threads.some(({ status }) => status === "open") ? [] : [line([["No open work."]], screen)]),
    ...(lost ? withCommand("", [lost], `majordomus restore ${discarded.snapshot}`, screen) : []),
    ...(unlisted && !all ? withCommand("", [`Not listed: ${unlisted}`, "dim"], "majordomus board --all", screen) : []),
  ];
}

function tableLines(threads: readonly BoardRow[], screen: Screen): string[] {
  const { columns, root, widthOf } = screen;
  const rows = threads.map((row) => ({ row, cells: cellsOf(row, screen), next: safeLine(nextOf(row)) }));
  const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
  const widths = HEADINGS.map((heading, column) => {
    const natural = widest([heading, ...rows.map(({ cells }) => cells[column] ?? "")]);
    return Math.min(natural, Math.ceil(columns * (SHARES[column] ?? 1)));
  });
  const room = widths.reduce((left, width) => left - width - GAP.length, columns - GAP.length);
  const isStacked = room < Math.min(widest([NEXT_HEADING, ...rows.map(({ next }) => next)]), LEAST_NEXT);
  const padded = (cells: string[], style: Style | undefined): Part[] =>
    widths.map((width, column) => {
      // The end of a path tells more than its start.
      const text = cut(cells[column] ?? "", width, screen, column === WORKTREE);
      return [text + " ".repeat(width - widthOf(text)) + GAP, style ?? (column === BRANCH ? "bold" : undefined)];
    });

  const heading = line([[GAP], ...padded(HEADINGS, "dim"), [isStacked ? "" : NEXT_HEADING, "dim"]], screen);
  const body = rows.flatMap(({ row, cells, next }) => {
    const usual = row.status === "open" ? undefined : "dim";
    const isUrgent = row.attention.some((name) => name !== "stale");
    const mark: Part = row.attention.length > 0 ? ["! ", isUrgent ? "red" : "yellow"] : [GAP];
    return [
      line([mark, ...padded(cells, usual), [isStacked ? "" : next, usual]], screen),
      ...withCommand(INDENT, [titleOf(row), usual], commandOf(row, root), screen),
      ...(isStacked ? [line([[INDENT], [usual ? next : `next: ${next}`, usual]], screen)] : []),
      ...remarksOf(row, root).flatMap(({ tone, text, command }) =>
        withCommand(INDENT, [text, usual ?? TONES[tone]], command, screen),
      ),
    ];
  });
  return [heading, ...body];
}

function cellsOf(row: BoardRow, { root, now }: Screen): string[] {
  const time = parseTime(row.updated_at ?? "");
  const age = time === undefined ? "-" : describeAge(time, now).replace(/ ago|.* in the /, "");
  return [row.branch, worktreeWords(row, root), age, row.git_state ?? "-", row.agent ?? "-"].map(safeLine);
}

/** A command that was cut could not be copied, so one that does not fit beside its text goes below it. */
function withCommand(indent: string, [said, style]: Part, given: string | undefined, screen: Screen): string[] {
  const { columns, repo, widthOf } = screen;
  const text: Part[] = [[indent], [safeLine(said), style]];
  if (given === undefined) return [line(text, screen)];
  const whole = safeLine(repo && !given.includes(" --repo ") ? `${given} --repo ${repo}` : given);
  const command = `${columns === Infinity ? "->" : "→"} ${whole}`;
  if (widthOf(indent + safeLine(said) + GAP + command) <= columns)
    return [line([...text, [GAP + command, "dim"]], screen)];
  const below = widthOf(INDENT + command) > columns ? command.replace(" --repo ", " \\\n  --repo ") : command;
  return [line(text, screen), ...below.split("\n").map((part) => line([[INDENT], [part, "dim"]], screen))];
}

/** Cuts at the window's edge before it paints, because an escape code has no width to cut. */
function line(parts: readonly Part[], screen: Screen): string {
  const { paint, widthOf } = screen;
  let room = screen.columns;
  const shown = parts.map(([text, style]) => {
    const part = widthOf(text) > room ? cut(text.trimEnd(), room, screen) : text;
    room -= widthOf(text);
    return style && part.trim() !== "" ? paint(style, part) : part;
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
