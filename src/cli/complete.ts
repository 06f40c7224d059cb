// `complete`: what may be typed next. The shells' scripts in completion.ts only pass their line here, and show the answer.
import { resolve } from "node:path";
import type { World } from "../base/world";
import { COMMON_FLAGS, type CommandSpec, type FlagSpec, type Invocation, type Outcome } from "../commands/command";
import { offerBranches, offerIds, offerThreads, type Offer } from "../commands/completion-words";
import { askGit, readingGit, splitLines } from "../git/run";
import { asLines, homeOf } from "../system/process";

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
export async function run({ world, commands, passedOn }: Invocation): Promise<Outcome> {
  const { wanted, repo } = whatComesNext(commands, passedOn);
  const kind = wanted === "files" || wanted === "folders" ? wanted : "words";
  const cwd = resolve(
    world.cwd,
    repo.replace(/^~(?=\/|$)/, () => homeOf(world.env)),
  );
  const offers = await offersOf({ ...world, cwd }, wanted);
  return { json: { kind, offers }, text: asLines([kind, ...offers.map(({ word, about }) => `${word}\t${about}`)]) };
}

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
