// One ref of one sync: fetch its tip, push what is made on top of it, and begin again if another push came first.
import { Failure } from "../base/failure";
import { formatOfId } from "../git/bare";
import type { Git } from "../git/run";
import { flagOf, ownCommitter } from "../git/settings";
import { fetchTip, pushCommit } from "../git/transport";
import { pushNotice } from "./consent";
import { reasonToAsk, rememberRemote, type ReasonToAsk, type SyncedRef } from "./known-remotes";
import { connect, listAgain, throughRepository, type OpenRemote } from "./open-remote";
import { emptyRepository, type PrivateRepository } from "./private-repository";

/** Reads the remote's side at `repository.tip`, and returns the commit to push, if any. `git` runs in `repository`. */
export type RefStep = (git: Git, repository: PrivateRepository) => Promise<string | undefined>;

/** Each lost race is another machine's won one, so this many machines can sync at the same moment. */
const MAX_ROUNDS = 40;
const MAX_ROUNDS_WITHOUT_CHANGE = 5;

/** Returns why the push needed a yes, if it did not get one. One that `onlyTakesAway` needs none, and is none. */
export function exchangeRef(
  open: OpenRemote,
  place: SyncedRef,
  step: RefStep,
  onlyTakesAway = (): boolean => false,
): Promise<ReasonToAsk | undefined> {
  const { store } = open;
  const agreed = new Set<ReasonToAsk>();
  return throughRepository(open, place, async (repository) => {
    for (let count = 1, unchanged = 0; count <= MAX_ROUNDS; count++) {
      await fetchInto(open, place, repository);
      const sending = connect(open, repository, "sending");
      const commit = await step(sending.git, repository);
      if (commit === undefined) return undefined;
      const parent = repository.tip;
      const whyAsk = onlyTakesAway() ? undefined : reasonToAsk(store, place, parent !== undefined);
      if (whyAsk && !agreed.has(whyAsk) && !open.confirm(pushNotice(place, whyAsk))) return whyAsk;
      if (whyAsk) agreed.add(whyAsk);
      if (!onlyTakesAway()) rememberRemote(store, place, "approved");

      const push = await pushCommit(sending, place.ref, commit, parent);
      if (push.kind === "pushed") open.refs.set(place.ref, commit);
      else {
        // A random pause keeps the losers of one race from meeting in the next.
        await new Promise((wake) => setTimeout(wake, Math.random() * Math.min(50 * count, 500)));
        await listAgain(open, repository).catch(() => Promise.reject(push.failure));
      }
      // The answer to a push that went through can be lost on its way.
      if (push.kind === "pushed" || open.refs.get(place.ref) === commit) {
        if (repository.compared === parent) repository.compared = commit;
        repository.tip = commit;
        rememberRemote(store, place, "seen");
        return undefined;
      }
      if (open.refs.get(place.ref) !== parent) continue;
      if (push.kind === "failed" || ++unchanged === MAX_ROUNDS_WITHOUT_CHANGE) {
        repository.isDamaged = true;
        throw push.failure;
      }
      if (push.kind === "other_format")
        emptyRepository(store, repository, repository.format === "sha1" ? "sha256" : "sha1");
    }
    throw new Failure("remote_failed", `other machines pushed to ${place.remote} first, ${MAX_ROUNDS} times in a row`, {
      hint: "nothing is lost; sync again",
    });
  });
}

/** What follows `committer ` in a commit of ours. By default it names nobody: the ref does not say whose it is. */
export function committerOf({ world, checkout, settings }: OpenRemote): string {
  const isSelf = flagOf(settings, "majordomus.commitasself");
  const person = isSelf ? ownCommitter(checkout.git) : "Majordomus <sync@majordomus.invalid>";
  return `${person} ${Math.max(0, Math.floor(world.now() / 1000))} +0000`;
}

async function fetchInto(open: OpenRemote, { ref }: SyncedRef, repository: PrivateRepository): Promise<void> {
  const [anyId] = open.refs.values();
  const format = anyId === undefined ? repository.format : formatOfId(anyId);
  if (format !== repository.format) emptyRepository(open.store, repository, format);

  let tip = open.refs.get(ref);
  const wasDamaged = repository.isDamaged;
  // A fetch that fails may leave half a pack.
  repository.isDamaged = true;
  if (tip !== undefined && tip !== repository.tip) tip = await fetchTip(connect(open, repository, "fetching"), ref);
  if (tip === undefined) open.refs.delete(ref);
  // Nothing of a deleted ref may find its way back.
  if (tip === undefined && repository.tip !== undefined) emptyRepository(open.store, repository, format);
  repository.tip = tip;
  repository.isDamaged = wasDamaged;
}
