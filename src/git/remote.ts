// Which remote is meant, where it leads, and how to speak of it without its credentials.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { unescape } from "node:querystring";
import { Failure } from "../base/failure";
import { shellQuote } from "../base/text";
import type { Setting } from "./run";
import { valueOf, valuesOf } from "./settings";

export interface Remote {
  /** What the user calls it. Safe to print. */
  name: string;
  /** Where it leads after every rewrite. Safe to print. */
  location: string;
  /** Its URLs with their passwords, to keep those out of messages. */
  urls: string[];
  /** Define it under the name `REMOTE_ALIAS`. */
  settings: Setting[];
}

export const REMOTE_ALIAS = "majordomus-sync";
// Not `fetch`, `push` or `mirror`: they would move other refs than ours.
const CARRIED_KEYS = ["proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs"];

/** `given` is a remote's name, a URL, or a path from `cwd`. A configured path starts at `root`. */
export function findRemote(
  settings: readonly Setting[],
  given: string | undefined,
  { cwd, root, willPush }: { cwd: string; root: string; willPush: boolean },
): Remote {
  const names = [...new Set(settings.flatMap(({ key }) => /^remote\.(.+)\.url$/s.exec(key)?.[1] ?? []))];
  const name = given ?? defaultRemote(settings, names);
  const [configured] = valuesOf(settings, `remote.${name}.url`);
  // Where the two differ, the ref must be read at the place to which it is pushed.
  const [pushUrl] = willPush ? valuesOf(settings, `remote.${name}.pushurl`) : [];
  const url = pushUrl ?? configured ?? givenUrl(settings, name, cwd, names);
  const pushRewrite = willPush && pushUrl === undefined ? rewrittenUrl(url, settings, "pushinsteadof") : undefined;
  const fetched = rewrittenUrl(url, settings) ?? url;
  const reached = pushRewrite ?? fetched;
  const aliased = (key: string, value: string | undefined): Setting[] =>
    value === undefined ? [] : [{ key: `remote.${REMOTE_ALIAS}.${key}`, value }];
  return {
    name: configured === undefined ? withoutCredentials(url) : name,
    location: isLocalPath(reached) && !reached.startsWith("~") ? resolve(root, reached) : withoutCredentials(reached),
    urls: [url, fetched, reached],
    settings: [
      ...aliased("url", url),
      ...aliased("pushurl", pushUrl),
      ...CARRIED_KEYS.flatMap((key) => aliased(key, valueOf(settings, `remote.${name}.${key}`))),
    ],
  };
}

/** Not the branch's own remote: the records of every branch go to one place. */
function defaultRemote(settings: readonly Setting[], names: readonly string[]): string {
  const [first, second] = names;
  const preferred = [valueOf(settings, "remote.pushdefault"), "origin"].find((name) => names.includes(name ?? ""));
  if (first === undefined) {
    throw new Failure("not_found", "this repository has no remote", {
      hint: "add one with `git remote add origin URL`, or carry a file with `majordomus export`",
    });
  }
  if (preferred !== undefined || second === undefined) return preferred ?? first;
  throw new Failure("usage", `there are several remotes, and none is origin: ${names.join(", ")}`, {
    hint: `name one, as in \`majordomus sync ${shellQuote(first)}\``,
  });
}

function givenUrl(settings: readonly Setting[], given: string, cwd: string, names: readonly string[]): string {
  if (!isLocalPath(given) || rewrittenUrl(given, settings) !== undefined) return given;
  const path = resolve(cwd, given);
  if (given !== "" && (existsSync(path) || existsSync(`${path}.git`))) return path;
  throw new Failure("not_found", `there is no remote or repository named ${given}`, {
    hint: names.length > 0 ? `the remotes are: ${names.join(", ")}` : "add a remote with `git remote add NAME URL`",
  });
}

const CREDENTIALS = /^(.*?:\/\/)(.*)@/s;

/** Git's rule: a colon before the first slash makes a URL or an ssh address. */
function isLocalPath(url: string): boolean {
  return !/^[^/]*:/.test(url) || /^[A-Za-z]:[\\/]/.test(url);
}

/** The URL after the longest `insteadOf` or `pushInsteadOf` that fits; undefined when none does. */
function rewrittenUrl(url: string, settings: readonly Setting[], rule = "insteadof"): string | undefined {
  const [best] = settings
    .filter(({ key, value }) => key.startsWith("url.") && key.endsWith(`.${rule}`) && url.startsWith(value))
    .sort((left, right) => right.value.length - left.value.length);
  return best && best.key.slice("url.".length, -rule.length - 1) + url.slice(best.value.length);
}

/** The URL as it may be printed and stored. Over HTTP a user name or a query can be a token too. */
export function withoutCredentials(url: string): string {
  const [whole = "", scheme = "", login = ""] = CREDENTIALS.exec(url) ?? [];
  if (whole !== "" && isInPath(login)) return url;
  const user = scheme.includes("ssh") ? `${login.split(":")[0] ?? ""}@` : "";
  const rest = url.slice(whole.length);
  return scheme + user + (/^https?:/.test(url) ? rest.replace(/\?.*/s, "") : rest);
}

/** Git's own words, which may quote any part of these URLs. */
export function hideCredentials(text: string, urls: readonly string[]): string {
  return urls
    .flatMap(secretsOf)
    .sort((left, right) => right.length - left.length)
    .reduce((hidden, secret) => hidden.replaceAll(secret, "***"), text)
    .replace(/(:\/\/)[^\s/]{1,1024}@/g, "$1");
}

/** An `@` after `host/` or `host:port/` belongs to the path. After `user:pass/` it ends a password with a slash in it. */
function isInPath(beforeAt: string): boolean {
  return /^(?:[^/:@]*|\[[\da-f:]+\])(?::\d+)?\//i.test(beforeAt);
}

function secretsOf(url: string): string[] {
  const [, scheme = "", login = ""] = CREDENTIALS.exec(url) ?? [];
  const query = /^https?:[^?]*\?(.+)/s.exec(url)?.[1] ?? "";
  const isToken = !login.includes(":") && !scheme.includes("ssh") && login.length >= 16;
  const password = isInPath(login) ? "" : isToken ? login : login.split(":").slice(1).join(":");
  // Git decodes a URL, and cuts it where it takes the host to end.
  const pieces = [password, unescape(password)].flatMap((form) => form.split(/[/@:?#]/).filter((p) => p.length > 3));
  return [password, unescape(password), query, ...pieces].filter((secret) => secret !== "");
}
