import { Failure } from "../base/failure";
import { sha256 } from "../base/world";
import { valueOf, type Setting } from "../git/settings";

export interface Identity {
  /** An e-mail address, as a rule, in lower case. */
  name: string;
  /** The sixteen hex digits that name its refs. */
  who: string;
}

/** Sixteen hex digits stand for themselves, because a remote shows no more of an identity than that. */
export function identityOf(address: string): Identity {
  const name = address.trim().toLowerCase();
  return { name, who: /^[0-9a-f]{16}$/.test(name) ? name : sha256(name).slice(0, 16) };
}

export function configuredIdentity(settings: readonly Setting[]): Identity | undefined {
  const address = valueOf(settings, "majordomus.identity")?.trim() || valueOf(settings, "user.email")?.trim();
  return address ? identityOf(address) : undefined;
}

export function noIdentity(): Failure {
  return new Failure("bad_config", "git has no user.email here, so there is no identity to sync under", {
    hint: "set `git config user.email ADDRESS`, or `git config majordomus.identity ADDRESS`, the same on each machine",
  });
}
