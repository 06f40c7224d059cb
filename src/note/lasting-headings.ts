import { readHeading } from "./heading";
import { nameKey } from "./names";
import type { SectionRules } from "./rules";
import { withoutAccents } from "./usual-names";

/** A longer heading is a sentence, which may use any of the words in passing. */
const MAX_LENGTH = 80;

// Patterns for a heading in lower case. Spaces around a line do not count.
const WORDS = `decisions|decision(?: log| record| #?\\d|$)|decided|(?:design|key|technical) choices|trade.?offs|rationale
  |\\badrs?\\b|constraints|constraint$|invariants|non.?negotiable|ground rules|guardrails|assumptions|non.?goals|out of scope
  |^(?:do not|dont|never|must not)\\b|donts|what not to|to avoid|^rules$
  |dead.?ends?\\b|(?:failed|rejected|abandoned|discarded) (?:approach|attempt|idea|option|alternative|experiment)|ruled out
  |(?:didnt|did not|doesnt|does not|hasnt|not) work|(?:what|that) failed|went wrong|\\btried\\b
  |alternatives considered|lessons|learnings|learned|tech(?:nical)? debt|unanswered
  |known (?:issue|bug|problem|limit|gap|failure|risk)|(?:open|outstanding|current|remaining) (?:issue|bug|problem|point|item)
  |^(?:issues|problems|bugs|warnings?|traps)(?:$| [&/]| and| found| encountered)|gotcha|pitfall|caveat|footgun|quirks|limitations|\\brisks\\b
  |blockers?\\b|blocked|watch out|beware|workarounds|questions|open question|unknowns|unresolved|undecided|to decide
  |rozhodnut|omezení|obmedzen|slep[áé] uli|nefungoval|známé (?:problémy|chyby)|známe problémy|úskalí|otázky
  |decyzj|ograniczeni|ślep[ey] (?:uliczk|zauł)|znane (?:problemy|błędy)|pułapki|pytania
  |entscheidung|einschränkung|randbedingung|sackgasse|irrwege|bekannte (?:probleme|fehler)|fallstrick|stolper|offene (?:frage|punkte)
  |contraintes|impasses?\\b|fausses pistes|(?:problèmes|bugs) connus|pièges
  |decisiones|restricciones|limitaciones|callej[oó]n(?:es)? sin salida|(?:problemas|errores) conocidos|preguntas|dudas
  |decisões|restrições|limitações|becos? sem saída|problemas conhecidos|armadilhas|perguntas|questões|dúvidas
  |decisioni|vincoli|vicol[oi] ciec|problemi noti|domande|questioni aperte
  |beslissingen|besluiten|beperkingen|doodlopend|bekende problemen|valkuilen|vragen
  |kararlar|kısıt|çıkmaz|bilinen (?:sorun|hata)|sorular
  |решения|ограничения|тупик|не сработал|известные (?:проблемы|ошибки)|подводные камни|вопросы
  |рішення|обмеження|глух(?:ий|і) кут|відомі проблеми|підводні камені|питання
  |决策|決策|决定|決定|约束|約束条件|制約|限制|制限|死胡同|死路|失败的|失敗[的し]|已知问题|已知問題|踩坑|注意事[项項]|注意点
  |待解决|未解决|未解決|待解決|待定|开放问题|疑问|疑問|既知の|行き止まり|ハマり|未決
  |결정|제약|막다른|실패한|알려진 (?:문제|이슈)|주의 ?사항|미해결|질문`;
const SOLVED = /(?<!\b(?:not|yet|be) )\b(?:resolved|solved|fixed|closed|answered)\b(?!-)|已解决|解決済/i;
const WITHDRAWN = /\b(?:superseded|obsolete|reversed)\b/i;

let pattern: RegExp | undefined;

/** A question that is resolved no longer holds, but a decision does. */
export function isSettled(heading: string): boolean {
  return WITHDRAWN.test(heading) || (SOLVED.test(heading) && !/decision/i.test(heading));
}

/** Tells whether a heading means decisions, constraints, dead ends, known issues or open questions. */
export function meansLasting({ lastingSections = [] }: SectionRules): (heading: string) => boolean {
  const ownKeys = new Set(lastingSections.map(nameKey));
  const means = (heading: string): boolean => {
    const readings = readHeading(heading);
    if (readings.some(({ name }) => ownKeys.size > 0 && ownKeys.has(nameKey(name)))) return true;
    // What follows a colon is content: `Objective: fix the known issues`.
    const whole = withoutAccents(readings[0]?.bare.split(":")[0] ?? "");
    const name = whole.replace(/ \(.*/, "");
    pattern ??= new RegExp(withoutAccents(WORDS.replace(/\n */g, "").replaceAll("ı", "i").normalize("NFKD")));
    return name.length <= MAX_LENGTH && pattern.test(name) && !isSettled(whole);
  };
  // A note with just the default sections never pays for the pattern.
  const known = new Map(
    ownKeys.size > 0 ? [] : ["Objective", "Current State", "Next Action"].map((name) => [name, false]),
  );
  return (heading) => {
    const answer = known.get(heading) ?? means(heading);
    known.set(heading, answer);
    return answer;
  };
}
