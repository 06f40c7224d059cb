import { foldJournal, type Activity } from "../../activity/fold";
import type { Happening, Journal, JournalName, Keeps, Moment } from "../../activity/journal";
import { withoutForbidden } from "../../activity/trim";
import type { HookEvent, Host } from "../../base/conversation";
import type { Failure } from "../../base/failure";
import type { World } from "../../base/world";
import { textOfFiles, usualConfigFiles } from "../../git/settings";
import type { Place } from "../../git/worktrees";
import type { HostEvent } from "../../hosts/event";
import type { HookAdapter } from "../../hosts/hook-adapter";
import { appendEvents, worktreeKey } from "../../store/journals";
import type { Store } from "../../store/layout";
import { boundedId } from "../unrecorded/keep";

/** One run of a hook. */
export interface HookCall {
  /** Its `cwd` is the payload's. */
  world: World;
  verb: HookEvent;
  host: Host;
  adapter: HookAdapter;
  event: HostEvent;
  moment: Moment;
  /** What has gone wrong with this run already. */
  fault: Failure | undefined;
  /** A script reads the answer. */
  isUnattended: () => boolean;
}

export interface HookAnswer {
  /** For the model, along with whatever it does next. */
  context?: string;
  /** For the model, which gets one more turn for it. */
  reminder?: string;
  forUser?: string;
  /** The host lost the briefing, and this hook can give it again. */
  isBriefingOwed?: boolean;
}

const SWITCH_LINE =
  /^.*(?:\[majordomus|\[include|worktreeConfig|\b(?:hooks|prompts)\s*=|keep_prompts|keep_last_message).*$/gim;

export function journalName({ host, event }: HookCall, place: Omit<Place, "root">): JournalName {
  return { host, id: boundedId(event.conversation ?? ""), worktree: worktreeKey(place) };
}

/** Stores what the settings allow of these, and returns the conversation as it then stands. */
export function record(
  store: Store,
  journal: Journal,
  moment: Moment,
  keeps: Keeps,
  happenings: readonly Happening[],
): Activity {
  const events = happenings.map((happening) => ({ ...happening, ...moment }));
  appendEvents(store, journal, withoutForbidden(events, keeps));
  return foldJournal(journal, moment);
}

/** Changes when a switch does in the usual files. It is 0 while they hold none, and ends in + if they lead to others. */
export function settingsStamp({ env }: World, store: Store): string {
  const lines =
    textOfFiles([...usualConfigFiles({ env, commonDir: store.commonDir }), store.policy]).match(SWITCH_LINE) ?? [];
  const hash = Buffer.from(lines.join()).reduce((sum, byte) => Math.imul(sum, 31) + byte, 0);
  return /\[include|worktreeConfig/i.test(lines.join()) ? `${hash}+` : String(hash);
}
