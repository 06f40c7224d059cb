// A turn ends: with an answer, a limit or an error, or because the host closes.
import { Failure } from "../base/failure";
import { MINUTE } from "../base/time";
import { reminderText } from "../briefing/notices";
import { maskedWithin } from "../secrets/likely";
import { appendWords, claim, readJournals } from "../store/journal";
import { keepsOf, policyOf } from "../store/policy-file";
import { syncIfBehind } from "../sync/triggers";
import { modifiedAt } from "../system/files";
import type { Turn } from "../work/thread";
import { endOfTurn, takeSnapshot, type TakenSnapshot } from "../work/turn-changes";
import { endInTranscript, lastEvent, promptlessTurn, REPEAT_WINDOW, turnsOf } from "../work/turns";
import { withFollowing } from "./prompt";
import { mayShareThread, runHook, type HookAnswer, type HookCall, type RunningHook } from "./run";

/** A stop this soon after a reminder is its answer, or a second hook file, whatever the host says. */
const ANSWER_WINDOW = 30_000;
/** A host that denies that any turn answers a reminder is believed only so long. */
const MAX_REMINDERS_IN_A_ROW = 3;

export function endTurn(call: HookCall): Promise<HookAnswer> | HookAnswer {
  return runHook(call, async (hook) => {
    const { workspace, world, event, adapter, journal, attempt } = hook;
    const { store } = workspace;
    const stop = event.kind === "stop" ? event : undefined;
    const last = turnsOf(journal).at(-1);
    if (event.kind === "message") {
      if (last && keepsOf(workspace).replies)
        appendWords(store, journal, { turn: last.id, reply: maskedWithin(event.text) });
      return {};
    }
    // A sub-agent's end matters only if it worked on after its turn, and a closing only if a turn was running.
    if (!stop && !(last && (event.kind === "end" ? last.isUnseen || !last.ending : last.isUnseen && last.ending)))
      return {};

    const reminded = lastEvent(journal, "reminded", "stop", "prompt");
    const isReminded = reminded?.kind === "reminded";
    if (isReminded && stop?.isForced === false && world.now() - reminded.at < ANSWER_WINDOW) return {};
    const isAnswer = stop !== undefined && (stop.isForced ?? isReminded);
    const taken = await withFollowing(hook, takeSnapshot(workspace));
    const unseen = last && !stop ? endInTranscript(last) : undefined;
    const ending = stop?.why ?? last?.ending ?? unseen?.ending ?? "interrupted";
    const isOver = last?.end?.kind === "stop" && !last.isUnseen && !isAnswer;
    const isSameEnd = isOver && last.ending === ending && last.snapshot === taken.now.id;
    if (isSameEnd && world.now() - last.at < REPEAT_WINDOW) return {};

    // With no prompt hook, a turn begins at the last start or stop.
    if (!last || (isOver && last.ending === "done"))
      hook.append(promptlessTurn(journal, taken.position, taken.order - 0.5));
    const turn = turnsOf(journal).at(-1) as Turn;
    const others = readJournals(store, { since: turn.prompt.clock - 30 * MINUTE });
    const entry =
      !turn.isUnseen && turn.end && !stop
        ? { ...turn.end, ending }
        : endOfTurn(workspace, turn, taken, others, { kind: "stop", ending, clock: unseen?.clock });
    hook.append(entry);
    const transcript = stop?.message === undefined ? event.transcript : undefined;
    const tail = transcript === undefined ? undefined : adapter.readTranscriptTail?.(transcript);
    // After a reminder the agent only repeats itself in short. What a limit leaves in the transcript may be an earlier turn's.
    const reply = stop?.message ?? (ending === "done" ? tail?.message : undefined);
    if (reply !== undefined && keepsOf(workspace).replies && !(isAnswer && isReminded))
      appendWords(store, journal, { turn: turn.id, reply: maskedWithin(reply) });
    if (!stop) return {};

    if (taken.now.failure) hook.failures.push(taken.now.failure);
    const began = turn.id === last?.id ? turn.prompt.clock : (last?.heardAt ?? 0);
    // A file's time may lag behind the clock.
    if ((attempt(() => modifiedAt(store.ledger)) ?? -Infinity) > began - 2000)
      await (await import("./threads")).passNotesOn(hook, taken);
    // A sandbox may also have kept the sync after a note from the network.
    attempt(() => syncIfBehind(workspace));
    const canRemind =
      ending === "done" && adapter.remind && !hook.fault && !(event.isPlanMode ?? tail?.isPlanMode) && !isAnswer;
    return canRemind ? { reminder: await remindIfDue(hook, taken) } : {};
  });
}

async function remindIfDue(hook: RunningHook, taken: TakenSnapshot): Promise<string | undefined> {
  const { workspace, world, journal } = hook;
  const override = hook.attempt(() => overridingMinutes(world.env.MAJORDOMUS_REMIND_AFTER));
  if (!turnsOf(journal).some(({ files }) => files.size > 0)) return undefined;
  const policy = policyOf(workspace);
  const wait = (override ?? policy.remindAfterMinutes) * MINUTE;
  const since = lastEvent(journal, "reminded", "noted") ?? journal.events[0];
  if (wait === 0 || world.now() - (since?.at ?? 0) < wait || (override === undefined && hook.isUnattended()))
    return undefined;
  const lastHeard = journal.events.findLastIndex((event) => "hash" in event || event.kind === "noted");
  const inARow = journal.events.slice(lastHeard + 1).filter(({ kind }) => kind === "reminded");
  if (inARow.length >= MAX_REMINDERS_IN_A_ROW) return undefined;
  // With no record written since the conversation began, no note covers its changes, and the threads need not be read.
  const isAnyWritten = (modifiedAt(workspace.store.ledger) ?? 0) > (journal.events[0]?.clock ?? 0) - 2000;
  if (isAnyWritten || mayShareThread(journal)) {
    const { hasUncoveredChanges } = await import("./threads");
    if (!(await hasUncoveredChanges(hook, taken, world.now() - wait))) return undefined;
  }
  return claim(workspace.store, journal, world.now(), "reminded") ? reminderText(policy) : undefined;
}

function overridingMinutes(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d+(?:\.\d+)?$/.test(text)) return Number(text);
  throw new Failure("usage", `MAJORDOMUS_REMIND_AFTER is not a number of minutes: "${text}"`, {
    hint: "unset it, or give a number such as 30, or 0 for never",
  });
}
