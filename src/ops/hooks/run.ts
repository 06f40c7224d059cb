// What every hook that runs git does around its own work.
import { foldJournal, type Activity } from "../../activity/fold";
import type { Happening, Settings } from "../../activity/journal";
import { keepsOf } from "../../activity/trim";
import { asFailure } from "../../base/errors";
import { Failure } from "../../base/failure";
import { switchedOff } from "../../git/settings";
import { findPlace } from "../../git/worktrees";
import { DEFAULT_POLICY, type Policy } from "../../policy/policy";
import { markRunning } from "../../store/hook-runs";
import { readJournal } from "../../store/journals";
import type { Store } from "../../store/layout";
import { loadPolicy } from "../../store/policy-file";
import { lookingOnce, openWorkspace, withHashCache, type Workspace } from "../../store/workspace";
import { MAX_PATH_LENGTH } from "../unrecorded/keep";
import { journalName, record, settingsStamp, type HookAnswer, type HookCall } from "./call";
import { logRun } from "./log-run";

export interface HookRun extends HookCall {
  workspace: Workspace;
  policy: Policy;
  settings: Settings;
  /** What the user has said for certain. Where a setting cannot be read, `settings` assumes the worst. */
  chosen: { policy: Policy; off: string[] };
  /** The conversation as the hook found it. */
  before: Activity;
  /** Appends to its journal. */
  record: (happenings: readonly Happening[]) => Activity;
  /** Runs a step that the agent can do without. If it throws, the run is logged as failed, and goes on. */
  attempt: <T>(step: () => T) => T | undefined;
}

/** Leaves time, within the 5 s that we promise, to word what there is. It counts from the start of the process. */
export const DEADLINE_MS = 4300;

/** Never throws, and does nothing outside a worktree or where hooks are off. */
export async function withHookRun(
  call: HookCall,
  work: (run: HookRun) => HookAnswer | Promise<HookAnswer>,
): Promise<HookAnswer> {
  const { world, event, moment } = call;
  const place = findPlace(world.cwd);
  if (!place) return {};
  const failures = call.fault ? [call.fault] : [];
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      failures.push(asFailure(error));
      return undefined;
    }
  };
  let isLogged = true;
  let unmark: (() => void) | undefined;
  try {
    const workspace = lookingOnce(
      withHashCache(openWorkspace({ ...world, deadline: world.startedAt + DEADLINE_MS }), "update"),
    );
    const { checkout, store } = workspace;
    const name = journalName(call, checkout);
    const journal = attempt(() => readJournal(store, name)) ?? { ...name, events: [] };
    const before = foldJournal(journal, moment);

    const stamp = settingsStamp(world, store);
    const known = before.settings;
    // A prompt trusts only a yes that no included file can have taken back.
    const isKnown =
      known?.stamp === stamp &&
      event.kind !== "start" &&
      (event.kind !== "prompt" || (known.keepsPrompts && !stamp.endsWith("+")));
    const off = isKnown
      ? [known.isOn ? "" : "hooks", known.keepsPrompts ? "" : "prompts"]
      : attempt(() => switchedOff(checkout.git, ["hooks", "prompts"]));
    const read = await readablePolicy(store);
    const policy = read ?? { ...DEFAULT_POLICY, keepLastMessage: false, keepCode: false };
    const settings: Settings = { isOn: !off?.includes("hooks"), ...keepsOf(policy, off ?? ["prompts"]), stamp };
    const chosen = { policy: read ?? DEFAULT_POLICY, off: off ?? [] };
    const transcript = (event.transcript?.length ?? Infinity) <= MAX_PATH_LENGTH ? event.transcript : known?.transcript;
    const wanted = { ...settings, transcript };
    const isNew = Object.entries(wanted).some(([key, value]) => known?.[key as keyof typeof wanted] !== value);
    if (isNew && (settings.isOn || known))
      attempt(() => record(store, journal, moment, settings, [{ kind: "settings", ...wanted }]));
    if (!(isLogged = settings.isOn)) return {};

    // Hosts cut the hooks of a closing conversation short as a matter of course.
    if (event.kind !== "end") unmark = attempt(() => markRunning(store, { host: call.host, event: call.verb }));
    const append = (happenings: readonly Happening[]): Activity => record(store, journal, moment, settings, happenings);
    return await work({ ...call, workspace, policy, settings, chosen, before, record: append, attempt });
  } catch (error) {
    failures.unshift(asFailure(error));
    isLogged = failures[0]?.code !== "not_a_worktree";
    return {};
  } finally {
    unmark?.();
    if (isLogged) logRun(call, failures[0], place);
  }
}

async function readablePolicy(store: Store): Promise<Policy | undefined> {
  try {
    return await loadPolicy(store);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}
