// A turn begins.
import { newsText, stoppedText } from "../briefing/notices";
import { maskedWithin } from "../secrets/likely";
import { appendWords, claim, newStepId, readJournals } from "../store/journal";
import { keepsOf } from "../store/policy-file";
import { modifiedAt } from "../system/files";
import { snapshotUnendedTurns, takeSnapshot, type TakenSnapshot } from "../work/turn-changes";
import { isRepeat, lastEvent, positionOf, promptHash, turnsOf } from "../work/turns";
import {
  isBriefingOwed,
  mayShareThread,
  runHook,
  tellOfPrompts,
  unannouncedCompaction,
  type HookAnswer,
  type HookCall,
  type RunningHook,
} from "./run";

export function beginTurn(call: HookCall): Promise<HookAnswer> {
  return runHook(call, async (hook) => {
    const { workspace, world, event, journal, attempt } = hook;
    const { store } = workspace;
    const { text, isAutomatic } = event.kind === "prompt" ? event : { text: undefined, isAutomatic: false };
    const isKept = text !== undefined && keepsOf(workspace).prompts;
    const hash = isKept ? promptHash(text) : "";
    const last = turnsOf(journal).at(-1);
    // Some hosts hand our reminder back as a prompt. Its answer is part of the turn before.
    const isReminder = text === undefined && journal.events.at(-1)?.kind === "reminded";
    if (isReminder || (last && isRepeat(last, { hash, at: world.now(), clock: Date.now() }))) return {};

    // Its start, or its last prompt, has dealt with the turns that were unended before that.
    const since = lastEvent(journal, "start", "prompt")?.clock;
    const others = readJournals(store, { since }).filter(({ name }) => name !== journal.name);
    const plain = takeSnapshot(workspace);
    attempt(() => snapshotUnendedTurns(workspace, plain, [...others, journal]));
    const taken = await withFollowing(hook, plain);

    const isOwed = isBriefingOwed(journal) || unannouncedCompaction(event, journal).length > 0;
    const mayHaveNews = last && (others.some(mayShareThread) || (modifiedAt(store.ledger) ?? 0) > last.heardAt);
    const isAsked = mayHaveNews && (!isOwed || isAutomatic);
    const news = isAsked ? await (await import("./threads")).readNews(hook, taken, isAutomatic) : undefined;
    if (news && isAutomatic) return { refusal: stoppedText(news) };

    const [id, { order, position, now }] = [newStepId(), taken];
    hook.append(...unannouncedCompaction(event, journal), {
      kind: "prompt",
      id,
      order,
      position,
      snapshot: now.id,
      hash,
    });
    if (isKept) appendWords(store, journal, { turn: id, prompts: [{ kind: "prompt", text: maskedWithin(text) }] });
    if (news && event.isUnheard) hook.append({ kind: "unheard", isOwed: true });
    const isToTell =
      news !== undefined && !event.isUnheard && claim(store, journal, world.now(), "told", String(order));
    return {
      context: isToTell ? newsText(news) : undefined,
      forUser: text === undefined ? undefined : attempt(() => tellOfPrompts(hook)),
      isBriefingOwed: isOwed && !event.isUnheard,
    };
  });
}

/** Says whether the conversation's own thread has followed it, when a turn stands on another branch than the last. */
export async function withFollowing(hook: RunningHook, taken: TakenSnapshot): Promise<TakenSnapshot> {
  const last = turnsOf(hook.journal).at(-1);
  if (!mayShareThread(hook.journal) || (last && positionOf(last).branch === taken.position.branch)) return taken;
  const isFollowed = await (await import("./threads")).isFollowedHere(hook, taken);
  return { ...taken, position: { ...taken.position, isFollowed: isFollowed || undefined } };
}
