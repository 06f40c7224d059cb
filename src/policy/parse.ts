import { objectAt } from "../base/json";
import { findNearMisses } from "./near-misses";
import { DEFAULT_POLICY, type Policy } from "./policy";
import { checkTypes } from "./schema";
import { readYaml } from "./yaml";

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
