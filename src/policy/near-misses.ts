import { nearest } from "../base/nearest";
import { safeLine } from "../base/text";
import { isMapping, KNOWN_KEYS } from "./schema";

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
