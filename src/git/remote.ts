import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure } from "../base/failure";
import { shellQuote } from "../base/text";
import { isLocalPath, rewrittenUrl, withoutCredentials } from "./remote-url";
import { valueOf, valuesOf, type Setting } from "./settings";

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

export interface RemoteRequest {
  /** A remote's name, a URL or a path. */
  given: string | undefined;
  /** Where a given path starts. */
  cwd: string;
  /** Where a configured path starts. */
  root: string;
  willPush: boolean;
}

export const REMOTE_ALIAS = "majordomus-sync";
// Not `fetch`, `push` or `mirror`: they would move other refs than ours.
const CARRIED_KEYS = ["proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs"];

export function findRemote(settings: readonly Setting[], { given, cwd, root, willPush }: RemoteRequest): Remote {
  const names = [...new Set(settings.flatMap(({ key }) => /^remote\.(.+)\.url$/s.exec(key)?.[1] ?? []))];
  const name = given ?? defaultRemote(settings, names);
  const [configured] = valuesOf(settings, `remote.${name}.url`);
  // Where the two differ, the ref must be read at the place to which it is pushed.
  const [pushUrl] = willPush ? valuesOf(settings, `remote.${name}.pushurl`) : [];
  const url = pushUrl ?? configured ?? givenUrl(settings, name, cwd, names);
  const pushRewrite = willPush && pushUrl === undefined ? rewrittenUrl(url, settings, "pushinsteadof") : undefined;
  const fetched = rewrittenUrl(url, settings, "insteadof") ?? url;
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
  if (!isLocalPath(given) || rewrittenUrl(given, settings, "insteadof") !== undefined) return given;
  const path = resolve(cwd, given);
  if (given !== "" && (existsSync(path) || existsSync(`${path}.git`))) return path;
  throw new Failure("not_found", `there is no remote or repository named ${given}`, {
    hint: names.length > 0 ? `the remotes are: ${names.join(", ")}` : "add a remote with `git remote add NAME URL`",
  });
}
