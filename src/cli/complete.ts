// `complete`: what may be typed next. The shells' scripts in completion.ts only pass their line here, and show the answer.
import { resolve } from "node:path";
import { safeLine, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import type { Invocation, Outcome } from "../commands/command";
import { listHandovers } from "../commands/list";
import { readBranchTips } from "../git/branches";
import { askGit, readingGit, splitLines } from "../git/run";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines, homeOf } from "../system/process";
import { nameOf } from "../work/notes";
import { readWork } from "../work/read";
import { hasNoteOrChange, isCutOff, shortId } from "../work/thread";
import { splitLine, valueName, type Line } from "./arguments";
import { CHOICES, COMMANDS, COMMON_FLAGS, VERSION_FLAG } from "./specs";

type Offer = [word: string, about?: string];
/** The shell lists files and folders itself, since it knows how to quote them and what `~` means. */
type Wanted = Offer[] | "files" | "folders" | "ids" | "threads" | "branches" | "remotes";

/** A key press must be answered at once, and nobody reads a longer list. */
const MAX_RECORDS = 200;
/** What a value is, by its flag or command, or else by the name that the help gives it. */
const KINDS: Partial<Record<string, Wanted>> = {
  "--repo": "folders",
  "--task": [],
  "--thread": "threads",
  continue: "threads",
  done: "threads",
  FILE: "files",
  PATH: "files",
  BRANCH: "branches",
  REMOTE: "remotes",
  ID: "ids",
};

/** Prints `words`, `files` or `folders`, and then each word that may come. `completion ids` prints only the words. */
export async function run({ world, operands: [listing], passedOn }: Invocation): Promise<Outcome> {
  // Bash makes three words of `--flag=value`, and the other shells one.
  const words = passedOn.flatMap((word) => /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const line = splitLine(words.slice(0, -1).filter((word) => word !== "="));
  const wanted = (listing as Wanted | undefined) ?? whatComesNext(line, words.at(-1) ?? "");
  const repo = line.flags.find(({ typed }) => typed === "--repo")?.value ?? "";
  const folder = repo.replace(/^~(?=\/|$)/, () => homeOf(world.env));
  const found = offersOf({ ...world, cwd: resolve(world.cwd, folder) }, wanted);
  // Tab is pressed outside repositories too.
  const offers = (await (listing ? found : found.catch(() => []))).map(([word, about = ""]) => ({ word, about }));
  const lines = offers.map(({ word, about }) => `${safeLine(word)}\t${safeLine(shorten(about, 100))}`);
  const kind = wanted === "files" || wanted === "folders" ? wanted : "words";
  return { json: { kind, offers }, text: asLines(listing ? lines : [kind, ...lines]) };
}

export function whatComesNext({ operands: [name, ...operands], flags, rest }: Line, typing: string): Wanted {
  const spec = COMMANDS[name ?? ""];
  const known = { ...spec?.flags, ...COMMON_FLAGS, ...(name ? {} : VERSION_FLAG) };
  const valuesOf = (owner: string, value: string): Wanted =>
    CHOICES[value]?.map((word): Offer => [word]) ?? KINDS[owner] ?? KINDS[value] ?? [];
  const last = flags.at(-1);
  const awaited = last && last.value === undefined && !rest && valueName(Object.keys(known), last.typed);
  if (awaited) return valuesOf(last.typed, awaited);
  const offers = rest ? [] : Object.entries(known).map(([flag, about]): Offer => [flag.replace(/ .*/, ""), about]);
  if (typing.startsWith("-")) return offers;
  const commands = Object.entries(COMMANDS).map(([word, { summary }]): Offer => [word, summary]);
  if (name === undefined) return [...commands, ["help", "show a command's help"]];
  if (name === "help" && operands.length === 0) return commands;
  return spec?.operands && operands.length < spec.operands.most ? valuesOf(name, spec.operands.name) : offers;
}

async function offersOf(world: World, wanted: Wanted): Promise<Offer[]> {
  if (typeof wanted !== "string") return wanted;
  if (wanted === "files" || wanted === "folders") return [];
  if (wanted === "remotes")
    return splitLines(askGit(readingGit(world.cwd, world.env), ["remote"]) ?? "").map((word) => [word]);
  if (wanted === "threads") return unfinishedThreads(world);
  const { handovers } = await listHandovers(world, { limit: MAX_RECORDS });
  if (wanted === "ids")
    return handovers.map(({ id, objective, branch }) => [suffixOfId(id), `${objective || "done"} (${branch})`]);
  // A branch that only a record still names is offered too.
  const branches = [
    ...readBranchTips(openWorkspace(world).checkout.git).local.keys(),
    ...handovers.map(({ branch }) => branch),
  ];
  return [...new Set(branches.filter((name) => name !== DETACHED))]
    .sort()
    .map((name) => [name, handovers.find(({ branch, objective }) => branch === name && objective)?.objective]);
}

async function unfinishedThreads(world: World): Promise<Offer[]> {
  const work = await readWork(openWorkspace(world));
  return work.threads
    .filter((thread) => !thread.closing && (hasNoteOrChange(thread) || isCutOff(thread)))
    .slice(0, MAX_RECORDS)
    .map((thread) => [shortId(thread.newest), `${nameOf(work, thread, true)} (${thread.branch})`]);
}
