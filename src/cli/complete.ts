// `complete`: what may be typed next. The shells' scripts in completion.ts only pass their line here, and show the answer.
import { resolve } from "node:path";
import { compareText, safeLine, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { COMMON_FLAGS, type CommandSpec, type FlagSpec, type Invocation, type Outcome } from "../commands/command";
import { listHandovers } from "../commands/list";
import { readBranchTips } from "../git/branches";
import { askGit, readingGit, splitLines } from "../git/run";
import { loadPolicyOrDefaults, readKeeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines, homeOf } from "../system/process";
import { nameOf } from "../work/notes";
import { readWork } from "../work/read";
import { hasNoteOrChange, isCutOff, shortId } from "../work/thread";

/** The shell lists files and folders itself, since it knows how to quote them and what `~` means. */
type Wanted = Offer[] | "files" | "folders" | keyof typeof LISTINGS;

const LISTINGS = {
  ids: offerIds,
  threads: offerThreads,
  branches: offerBranches,
  remotes: ({ cwd, env }: World): Offer[] => plain(splitLines(askGit(readingGit(cwd, env), ["remote"]) ?? "")),
};
/** A spec says what kind of thing a value is by the name that the help gives it. */
const KINDS: Record<string, Wanted> = {
  FILE: "files",
  PATH: "files",
  BRANCH: "branches",
  REMOTE: "remotes",
  ID: "ids",
};
/** The flags and commands whose value is narrower than its name says. */
const KINDS_BY_OWNER: Record<string, Wanted> = {
  repo: "folders",
  task: [],
  thread: "threads",
  continue: "threads",
  done: "threads",
};
const VERSION_FLAG: FlagSpec = { name: "version", about: "print the version" };

/** Prints `words`, `files` or `folders`, and then each word that may come, with a tab and what it is. */
export async function run({ world, commands, operands: [listing], passedOn }: Invocation): Promise<Outcome> {
  // `completion ids`, `threads` or `branches` prints only the words.
  if (listing !== undefined) {
    const offers = await LISTINGS[listing as keyof typeof LISTINGS](world);
    return { json: { offers }, text: asLines(offers.map(offerLine)) };
  }
  const { wanted, repo } = whatComesNext(commands, passedOn);
  const kind = wanted === "files" || wanted === "folders" ? wanted : "words";
  const folder = repo.replace(/^~(?=\/|$)/, () => homeOf(world.env));
  const offers = await offersOf({ ...world, cwd: resolve(world.cwd, folder) }, wanted);
  return { json: { kind, offers }, text: asLines([kind, ...offers.map(offerLine)]) };
}

const offerLine = ({ word, about }: Offer): string => `${word}\t${about}`;

async function offersOf(world: World, wanted: Wanted): Promise<Offer[]> {
  if (typeof wanted !== "string") return wanted;
  try {
    return wanted === "files" || wanted === "folders" ? [] : await LISTINGS[wanted](world);
  } catch {
    // Tab is pressed outside repositories too.
    return [];
  }
}

/** `words` follow `majordomus`, and the last is the one being typed. `repo` is what they give as --repo. */
export function whatComesNext(
  commands: readonly CommandSpec[],
  words: readonly string[],
): { wanted: Wanted; repo: string } {
  // Bash makes three words of `--flag=value`, and the other shells one.
  const line = words.flatMap((word) => /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const typed = line.pop() ?? "";
  const given: string[] = [];
  const spec = (): CommandSpec | undefined => commands.find(({ name }) => name === given[0]);
  const flags = (): FlagSpec[] => [...(spec()?.flags ?? []), ...COMMON_FLAGS, ...(given[0] ? [] : [VERSION_FLAG])];
  let waiting: FlagSpec | undefined;
  let hasFlagsEnded = false;
  let repo = "";
  for (const word of line.filter((each) => each !== "=")) {
    if (waiting) {
      if (waiting.name === "repo") repo = word;
      waiting = undefined;
    } else if (hasFlagsEnded || !/^-./.test(word)) given.push(word);
    else if (word === "--") hasFlagsEnded = true;
    else waiting = flags().find(({ name, value }) => value !== undefined && word === `--${name}`);
  }

  if (waiting) return { wanted: valuesOf(waiting.name, waiting.value ?? "", waiting.choices), repo };
  const flagOffers = hasFlagsEnded ? [] : flags().map(({ name, about }) => ({ word: `--${name}`, about }));
  if (typed.startsWith("-")) return { wanted: flagOffers, repo };
  const names = commands.map(({ name, summary }) => ({ word: name, about: summary }));
  if (given.length === 0) return { wanted: [...names, { word: "help", about: "show a command's help" }], repo };
  if (given.length === 1 && given[0] === "help") return { wanted: names, repo };
  const { name = "", operands } = spec() ?? {};
  const takesMore = operands !== undefined && given.length <= operands.most;
  return { wanted: takesMore ? valuesOf(name, operands.name, operands.choices) : flagOffers, repo };
}

function valuesOf(owner: string, name: string, choices: readonly string[] | undefined): Wanted {
  return choices ? plain(choices) : (KINDS_BY_OWNER[owner] ?? KINDS[name] ?? []);
}

function plain(words: readonly string[]): Offer[] {
  return words.map((word) => ({ word, about: "" }));
}

export interface Offer {
  word: string;
  about: string;
}

/** A key press must be answered at once, and nobody reads a longer list. */
const MAX_RECORDS = 200;
const MAX_ABOUT_BYTES = 100;

/** The newest records, each with its Objective. */
async function offerIds(world: World): Promise<Offer[]> {
  const { handovers: records } = await listHandovers(world, { limit: MAX_RECORDS });
  return records.map(({ id, objective, branch }) => offer(suffixOfId(id), `${objective || "done"} (${branch})`));
}

/** One id for each thread that is not finished. */
async function offerThreads(world: World): Promise<Offer[]> {
  const workspace = openWorkspace(world);
  const [policy, keeps] = [await loadPolicyOrDefaults(workspace.store), await readKeeps(workspace)];
  const work = await readWork(workspace);
  const unfinished = work.threads.filter((thread) => !thread.closing && (hasNoteOrChange(thread) || isCutOff(thread)));
  return unfinished
    .slice(0, MAX_RECORDS)
    .map((thread) =>
      offer(shortId(thread.newest), `${nameOf(work, thread, policy, keeps.prompts)} (${thread.branch})`),
    );
}

/** The local branches, and those that only a record still names, each with its newest Objective. */
async function offerBranches(world: World): Promise<Offer[]> {
  const { local } = readBranchTips(openWorkspace(world).checkout.git);
  const objectives = new Map(Array.from(local.keys(), (branch) => [branch, ""]));
  for (const { branch, objective } of (await listHandovers(world, { limit: MAX_RECORDS })).handovers) {
    if (branch !== DETACHED && !objectives.get(branch)) objectives.set(branch, objective);
  }
  return Array.from(objectives, ([branch, objective]) => offer(branch, objective)).sort((left, right) =>
    compareText(left.word, right.word),
  );
}

function offer(word: string, about: string): Offer {
  return { word: safeLine(word), about: safeLine(shorten(about, MAX_ABOUT_BYTES)) };
}
