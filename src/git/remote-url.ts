import { unescape } from "node:querystring";
import type { Setting } from "./settings";

const CREDENTIALS = /^(.*?:\/\/)(.*)@/s;

/** Git's rule: a colon before the first slash makes a URL or an ssh address. */
export function isLocalPath(url: string): boolean {
  return !/^[^/]*:/.test(url) || /^[A-Za-z]:[\\/]/.test(url);
}

/** The URL after the longest `insteadOf` or `pushInsteadOf` that fits; undefined when none does. */
export function rewrittenUrl(
  url: string,
  settings: readonly Setting[],
  rule: "insteadof" | "pushinsteadof",
): string | undefined {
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
