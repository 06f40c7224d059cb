// The hooks at the two ends of a turn.
import { ANSWER_WINDOW, type Activity } from "../../activity/fold";
import type { Happening } from "../../activity/journal";
import { Failure } from "../../base/failure";
import { MINUTE } from "../../base/time";
import { keyPrefix, readActivities } from "../../store/journals";
import { syncIfBehind } from "../../sync/triggers";
import { modifiedAt } from "../../system/files";
import { happeningsOf, said, unannouncedCompaction } from "../unrecorded/keep";
import { unseenEnd } from "../unrecorded/look";
import type { HookAnswer, HookCall } from "./call";
import { lookAtCode } from "./look-at-code";
import { tellOfPrompts } from "./privacy";
import { remind } from "./remind";
import { withHookRun, type HookRun } from "./run";

export function noteTurn(call: HookCall): Promise<HookAnswer> {
  return withHookRun(call, (run) => (call.event.kind === "prompt" ? beginTurn(run) : endTurn(run)));
}

function beginTurn(run: HookRun): HookAnswer {
  const { workspace, world, event, before, attempt } = run;
  // A turn was only supposed to be running, for want of this hook.
  const looked = attempt(() =>
    lookAtCode(before.hasPrompted ? run : { ...run, before: { ...before, atWork: "no" } }, false),
  );
  const { isBriefingOwed } = run.record([
    ...(looked ?? []),
    ...unannouncedCompaction(event, before),
    ...happeningsOf(event, workspace.checkout.root, world.cwd),
  ]);
  return { forUser: attempt(() => tellOfPrompts(run)), isBriefingOwed: isBriefingOwed && !event.isUnheard };
}

async function endTurn(run: HookRun): Promise<HookAnswer> {
  const { workspace, world, event, adapter, before, moment, attempt } = run;
  const stop = event.kind === "stop" ? event : undefined;
  const tail = (event.transcript && adapter.readTranscriptTail?.(event.transcript)) || {};
  const { reminded } = before;
  const isEcho = reminded !== undefined && stop?.isForced === false && moment.at - reminded.at < ANSWER_WINDOW;
  const isAnswer = stop !== undefined && !isEcho && (stop.isForced ?? reminded !== undefined);
  const isNew = (happening: Happening): boolean =>
    "text" in happening && happening.kind !== "prompt" && happening.text !== before[happening.kind]?.text;
  const fromTranscript = [...said("message", stop?.message ? undefined : tail.message)];

  const endsTurn = stop
    ? stop.why === "done" || before.atWork !== "no"
    : event.kind === "subagent" && before.atWork !== "no";
  const lastStop = before.journal.events.findLast(({ kind }) => kind === "stop");
  const activity = run.record([
    ...(attempt(() => lookAtCode(run, endsTurn)) ?? []),
    ...fromTranscript.filter(isNew),
    ...happeningsOf(event, workspace.checkout.root, world.cwd).map((happening) =>
      happening.kind === "stop"
        ? { ...happening, why: happening.why ?? unseenEnd(before, adapter)?.ending, isAnswer }
        : happening,
    ),
  ]);
  // A file's time may lag behind the clock.
  if (stop && (attempt(() => modifiedAt(workspace.store.ledger)) ?? 0) > Math.max(0, (lastStop?.clock ?? 0) - 2000)) {
    const { passNotesOn } = await import("./pass-on");
    attempt(() => passNotesOn(run));
  }
  // A sandbox may also have kept the sync after a note from the network.
  if (stop) attempt(() => syncIfBehind(workspace));
  const canRemind = stop?.why === "done" && adapter.remind && !run.fault && !(event.isPlanMode ?? tail.isPlanMode);
  return canRemind && !isAnswer && !isEcho ? { reminder: remindIfDue(run, activity) } : {};
}

function remindIfDue(run: HookRun, activity: Activity): string | undefined {
  const { workspace, world, policy, moment } = run;
  const override = run.attempt(() => overridingMinutes(world.env.MAJORDOMUS_REMIND_AFTER));
  const wait = (override ?? policy.remindAfterMinutes) * MINUTE;
  const hasWaited = (since: number): boolean => moment.at - since >= wait;
  // These spare most turns the opening of a record.
  if (wait === 0 || activity.turns.length + activity.earlierTurns.length === 0) return undefined;
  if (!hasWaited(activity.remindedAt ?? 0)) return undefined;
  const isDue = ({ key, began }: Activity): boolean => key === activity.key && hasWaited(began.at);
  // It may have begun in another worktree.
  const journals = (): Activity[] =>
    readActivities(workspace.store, { prefix: keyPrefix(activity.journal), known: activity });
  if (!isDue(activity) && !journals().some(isDue)) return undefined;
  if (override === undefined && run.isUnattended()) return undefined;
  return remind(run, activity, hasWaited);
}

function overridingMinutes(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d+(?:\.\d+)?$/.test(text)) return Number(text);
  throw new Failure("usage", `MAJORDOMUS_REMIND_AFTER is not a number of minutes: "${text}"`, {
    hint: "unset it, or give a number such as 30, or 0 for never",
  });
}
