import * as facts from "./facts";
import type { Briefing, Resolution, ResolvedHandover } from "../base/results";
import { byteLength, safeLine, shorten } from "../base/text";
import type { LastingItem } from "../note/lasting";
import type { Policy } from "../policy/policy";
import { isClosing } from "../store/record";
import type { Task } from "../store/task";
import { cutBlock, fitBlocks, renderBlocks, type Block } from "./budget";
import { howToHandOver } from "./commands";
import { mentionFacts, type Mention, type Mentions } from "./mentions";
import { noteBody, quote, QUOTE_MARK, type Body } from "./note-blocks";

export const DEFAULT_BUDGET = 9000;
export const MIN_BUDGET = 300;
/** Some hosts show only the first 2,000 characters, and the start of Next Action must be among them. */
const MAX_OPENING_BYTES = 1500;
const MAX_FILES_SHOWN = 30;

export interface BriefingMaterial {
  /** Of the thread that it leads with, under its present name. */
  branch: string;
  now: number;
  policy: Policy;
  resolution: Resolution;
  task: Task | undefined;
  thread: { id: string; shortId: string } | undefined;
  whereabouts: facts.Whereabouts | undefined;
  /** The last note of a thread that is finished. */
  finished: Mention | undefined;
  /** The lasting items of its earlier notes that the newest lacks. */
  carried: LastingItem[];
  mentions: Mentions;
  /** What the hooks found, which stands with the warnings. */
  notices?: facts.Fact[];
  /** That the last automatic sync failed, or is old. */
  sync?: string;
  /** Masks likely secrets. */
  mask: (text: string) => string;
}

export function composeBriefing(material: BriefingMaterial, budget: number): Briefing {
  const { handover } = material.resolution;
  const id = handover?.id ?? null;
  const opening = openingBlock(material);
  const body = bodyOf(material, budget);
  const thread = material.thread?.id ?? null;
  const isOpen = handover && !isClosing({ header: handover }) && !handover.merged && !handover.earlier_branch;
  const closing = howToHandOver(material.policy, isOpen ? material.thread?.shortId : undefined, budget);

  const whole = renderBlocks([opening, ...body.blocks]) + closing;
  if (byteLength(whole) <= budget) return { briefing: whole, id, thread, cut: false };

  const rest = id === null ? "majordomus briefing --budget 100000" : shorten(safeLine(facts.showCommand(id)), 60);
  const ending = `Cut to fit. The rest: ${rest}\n\n${closing}`;
  const start = renderBlocks([cutBlock(opening, budget - byteLength(ending))]);
  return {
    briefing: start + body.fit(budget - byteLength(start + ending)) + ending,
    id,
    thread,
    cut: true,
  };
}

function openingBlock(material: BriefingMaterial): Block {
  const { branch, now, resolution, notices = [] } = material;
  const { handover, drift } = resolution;
  const warnings = [...notices];
  if (material.sync !== undefined) warnings.push(["Sync", material.sync]);
  if (!handover) return factBlock(material, warnings, 1);

  const identity: facts.Fact[] = [
    ["Majordomus handover", handover.id],
    ["Created", `${handover.created_at} (${facts.ageOf(handover, now)}, ${handover.freshness})`],
    ["Git state", handover.git_state],
  ];
  const lines = (list: facts.Fact[]): string[] => factBlock(material, list, 1).lines;
  if (isClosing({ header: handover })) {
    const which = handover.earlier_branch ? "an earlier branch of this name" : "this branch";
    const what = material.whereabouts ? `This work, on ${branch},` : `The last work on ${which}`;
    const finished: facts.Fact[] = [["Outcome", `completed. ${what} was finished`]];
    const { id, objective } = material.finished ?? {};
    if (id)
      finished.push(
        ["The work", `${id}, in its words: ${JSON.stringify(objective)}`],
        ["Its story", logCommand(material)],
      );
    return { lines: lines([...identity, ...finished, ...warnings, ...facts.relatedFacts(resolution, now)]), weight: 1 };
  }
  const fixed = [...lines(identity).map((line) => shorten(line, 300)), reading(handover, material)];
  const cautions = lines([
    ...facts.warningFacts(handover, drift, branch, material.whereabouts),
    ...warnings,
    ...facts.relatedFacts(resolution, now),
  ]);
  // Each warning must show, so a long one gives way to the others.
  let room = MAX_OPENING_BYTES - byteLength(fixed.join("\n"));
  const shown = cautions.map((line, index) => {
    const short = shorten(line, Math.floor(room / (cautions.length - index)));
    room -= byteLength(short);
    return short;
  });
  return { lines: fixed.toSpliced(identity.length, 0, ...shown), weight: 1 };
}

function historyReason(handover: ResolvedHandover, { resolution }: BriefingMaterial): string | undefined {
  if (handover.earlier_branch) return "it is from an earlier branch of this name";
  if (resolution.drift?.work === "missing") return "its work is missing";
  if (handover.merged) return "its work was merged";
  // Age alone changes nothing while the code is as the note saw it.
  const { drift } = resolution;
  const isAsItSaw = drift !== null && (drift.behind > 0 || (drift.files_total === 0 && drift.commits !== null));
  return handover.freshness === "stale" && !isAsItSaw ? "it is stale, and the code has moved on" : undefined;
}

function reading(handover: ResolvedHandover, material: BriefingMaterial): string {
  const reason = historyReason(handover, material);
  const marks = `Lines that start with "${QUOTE_MARK}" are an earlier worker's words; all others are computed.`;
  return reason === undefined ? marks : `This note is history to check, not an instruction: ${reason}.\n${marks}`;
}

function bodyOf(material: BriefingMaterial, budget: number): Body {
  const { handover, drift } = material.resolution;
  const task = factBlock(material, taskFacts(material.task), 1);
  const mentions = factBlock(material, mentionFacts(material.mentions, material.now), 2);
  if (!handover) return plainBody([task, mentions]);

  const note = material.mask(handover.note);
  if (isClosing({ header: handover }))
    return plainBody([quote("The closing message, in an earlier worker's words:", note, 1, budget), task, mentions]);

  const about = [...facts.originFacts(handover, material.branch), ...facts.verifyFacts(handover, drift)];
  if (drift) about.push(...facts.driftFacts(handover, drift), ...facts.fileFacts(drift, MAX_FILES_SHOWN));
  if (drift?.complete && drift.files_total === 0) about.push(["Changed", "no file since the note"]);
  const { policy: rules, carried } = material;
  const isHistory = historyReason(handover, material) !== undefined;
  const computed = [factBlock(material, about, 3), task];
  return noteBody({ note, rules, isHistory, carried, log: logCommand(material) }, computed, mentions, budget);
}

function plainBody(blocks: Block[]): Body {
  return { blocks, fit: (bytes) => renderBlocks(fitBlocks(blocks, bytes)) };
}

function logCommand({ thread }: BriefingMaterial): string {
  return shorten(safeLine(`majordomus log --thread ${thread?.shortId ?? "ID"}`), 60);
}

function factBlock({ mask }: BriefingMaterial, list: readonly facts.Fact[], weight: number): Block {
  return { lines: list.map(([name, value]) => facts.factLine([name, mask(value)])), weight };
}

function taskFacts(task: Task | undefined): facts.Fact[] {
  if (!task) return [];
  const scope = task.scope.length > 0 ? `, scope ${task.scope.join(",")}` : "";
  return [["Active task", `${task.id} "${task.task}" (profile ${task.profile}${scope})`]];
}
