import { compareText, safeLine, shorten } from "../base/text";
import { DETACHED } from "../base/tree-state";
import type { World } from "../base/world";
import { readBranchTips } from "../git/branches";
import { loadPolicyOrDefaults, readKeeps } from "../store/policy-file";
import { suffixOfId } from "../store/record";
import { openWorkspace } from "../store/workspace";
import { asLines } from "../system/process";
import { nameOf } from "../work/notes";
import { readWork } from "../work/read";
import { hasNoteOrChange, isCutOff, shortId } from "../work/thread";
import type { Invocation, Outcome } from "./command";
import { listHandovers } from "./list";

export interface Offer {
  word: string;
  about: string;
}

/** A key press must be answered at once, and nobody reads a longer list. */
const MAX_RECORDS = 200;
const MAX_ABOUT_BYTES = 100;

/** The newest records, each with its Objective. */
export async function offerIds(world: World): Promise<Offer[]> {
  const { handovers: records } = await listHandovers(world, { limit: MAX_RECORDS });
  return records.map(({ id, objective, branch }) => offer(suffixOfId(id), `${objective || "done"} (${branch})`));
}

/** One id for each thread that is not finished. */
export async function offerThreads(world: World): Promise<Offer[]> {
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
export async function offerBranches(world: World): Promise<Offer[]> {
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

export async function run({ world, operands: [kind] }: Invocation): Promise<Outcome> {
  const offers = await (kind === "ids" ? offerIds : kind === "threads" ? offerThreads : offerBranches)(world);
  return { json: { offers }, text: asLines(offers.map(({ word, about }) => `${word}\t${about}`)) };
}
