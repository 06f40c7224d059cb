import * as v from "valibot";
import { objectAt } from "../base/json";
import { nearest } from "../base/nearest";
import { safeLine } from "../base/text";
import { DEFAULT_POLICY, type Policy } from "./policy";
import { badPolicy, readYaml } from "./yaml";

// Every heading of a note is held against these names, so their number and length have bounds.
const MAX_NAMES = 100;
const MAX_NAME_LENGTH = 200;

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

const mapping = v.custom<Record<string, unknown>>(isMapping, "must be a mapping of keys to values");

const name = v.pipe(
  v.string("must be text; put it in quotes"),
  v.trim(),
  v.nonEmpty("must not be empty"),
  v.maxLength(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters long`),
  v.regex(/^[^\0-\x1f\x7f-\x9f\u2028\u2029]*$/, "must be one line of text"),
);

const names = v.pipe(
  v.array(name, "must be a list of names, as in [Objective, Next Action]"),
  v.maxLength(MAX_NAMES, `must hold at most ${MAX_NAMES} names`),
);

const minutes = v.pipe(
  v.number("must be a number of minutes"),
  v.finite("must be a number of minutes"),
  v.minValue(0, "must not be negative"),
);

// A Map, because `v.record` drops a section that is called `constructor`.
const aliases = v.pipe(
  mapping,
  v.transform((entries) => new Map(Object.entries(entries))),
  v.maxSize(MAX_NAMES, `must hold at most ${MAX_NAMES} names`),
  v.map(name, v.nullish(names)),
);

const version = v.pipe(
  v.union([v.number(), v.pipe(v.string(), v.trim(), v.decimal("must be a number"))], "must be a number"),
  v.transform(Number),
);

const profiles = v.object({ default: v.nullish(name) });
const handover = v.object({
  required_sections: v.nullish(names),
  aliases: v.nullish(aliases),
  lasting_sections: v.nullish(names),
  remind_after_minutes: v.nullish(minutes),
  keep_code: v.nullish(v.boolean("must be true or false")),
  keep_prompts: v.nullish(v.boolean("must be true or false")),
  keep_last_message: v.nullish(v.boolean("must be true or false")),
});
const freshness = v.object({ fresh_minutes: v.nullish(minutes), stale_minutes: v.nullish(minutes) });
const session = v.object({ freshness: v.nullish(v.pipe(mapping, freshness)) });
const file = v.object({
  version: v.nullish(version),
  profiles: v.nullish(v.pipe(mapping, profiles)),
  handover: v.nullish(v.pipe(mapping, handover)),
  session: v.nullish(v.pipe(mapping, session)),
});

export type PolicyFile = v.InferOutput<typeof file>;

/** Our keys, under the path of the mapping that holds them. */
export const KNOWN_KEYS: readonly { path: readonly string[]; keys: readonly string[] }[] = [
  { path: [], keys: Object.keys(file.entries) },
  { path: ["profiles"], keys: Object.keys(profiles.entries) },
  { path: ["handover"], keys: Object.keys(handover.entries) },
  { path: ["session"], keys: Object.keys(session.entries) },
  { path: ["session", "freshness"], keys: Object.keys(freshness.entries) },
];

export function checkTypes(document: unknown): PolicyFile {
  const result = v.safeParse(v.pipe(mapping, file), document ?? {}, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const key = path.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  throw badPolicy(key === "" ? `the policy, from line 1, ${message}` : `${key.slice(1)} in the policy ${message}`);
}

const MAX_WARNINGS = 10;

/** Warnings for keys that were probably meant as ours. Other unknown keys belong to the shell tool. */
export function findNearMisses(document: unknown): string[] {
  const warnings: string[] = [];
  for (const { path, keys } of KNOWN_KEYS) {
    const mapping = path.reduce((parent, key) => (isMapping(parent) ? parent[key] : undefined), document);
    for (const key of isMapping(mapping) ? Object.keys(mapping) : []) {
      if (keys.includes(key)) continue;
      const spelling = nearest(key.toLowerCase().replaceAll("-", "_"), keys);
      const meant = spelling === undefined ? properPlace(key) : [...path, spelling].join(".");
      if (meant === undefined) continue;
      warnings.push(`the policy's key ${safeLine([...path, key].join("."))} is not known; did you mean ${meant}?`);
    }
  }
  return warnings.slice(0, MAX_WARNINGS);
}

/** Where a key of ours belongs that stands at the wrong depth. A single word could be anyone's. */
function properPlace(key: string): string | undefined {
  const home = key.includes("_") ? KNOWN_KEYS.find(({ keys }) => keys.includes(key)) : undefined;
  return home && [...home.path, key].join(".");
}

export function parsePolicy(bytes: Uint8Array): { policy: Policy; warnings: string[] } {
  const document = readYaml(bytes);
  const { version, profiles, handover, session } = checkTypes(document);
  const warnings = findNearMisses(document);
  if ((version ?? 1) !== 1) warnings.push("the policy's version is not 1; reading it as version 1");

  const fresh = session?.freshness?.fresh_minutes;
  const staleMinutes = session?.freshness?.stale_minutes ?? DEFAULT_POLICY.staleMinutes;
  if ((fresh ?? 0) > staleMinutes) {
    warnings.push(`the policy's fresh_minutes is over its stale_minutes; using ${staleMinutes} for both`);
  }

  // An opt-out counts even where it is misplaced.
  const keeps = (key: "keep_prompts" | "keep_last_message" | "keep_code"): boolean =>
    handover?.[key] !== false && objectAt(document)[key] !== false;
  const policy: Policy = {
    defaultProfile: profiles?.default ?? DEFAULT_POLICY.defaultProfile,
    requiredSections: [...new Set(handover?.required_sections ?? DEFAULT_POLICY.requiredSections)],
    aliases: Object.fromEntries([...(handover?.aliases ?? [])].map(([name, aliases]) => [name, aliases ?? []])),
    lastingSections: handover?.lasting_sections ?? DEFAULT_POLICY.lastingSections,
    remindAfterMinutes: handover?.remind_after_minutes ?? DEFAULT_POLICY.remindAfterMinutes,
    keepPrompts: keeps("keep_prompts"),
    keepLastMessage: keeps("keep_last_message"),
    keepCode: keeps("keep_code"),
    freshMinutes: Math.min(fresh ?? DEFAULT_POLICY.freshMinutes, staleMinutes),
    staleMinutes,
  };
  return { policy, warnings };
}
