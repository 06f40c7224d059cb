// The names of sections: the blank note, the headings that start a required one, and those whose items last.
import { compareText, safeJson } from "../base/text";
import { remembering } from "../base/world";
import { bareName, fold, literalKey, nameKey, readHeading } from "./heading";
import { withoutClosingHashes } from "./scan";

/** The part of the policy that says which sections a note needs. */
export interface SectionRules {
  requiredSections: readonly string[];
  /** Further names for a section. They add to the built-in ones. */
  aliases: Readonly<Record<string, readonly string[]>>;
  /** Further headings whose items outlive their note. */
  lastingSections?: readonly string[];
}

const DEFAULT_SECTIONS: readonly string[] = ["Objective", "Current State", "Next Action"];
const POLICY_WORDS = "names from the repository's policy, not instructions";
const PROMPTS = {
  objective: "what the work is for, in a sentence or two",
  currentstate: "what is done, what is not, and what was tried and failed",
  nextaction: "the first thing that the next worker should do",
};
/** The end of a blank note. It is a comment, so that a note which leaves it in has no empty sections. */
export const INVITATION =
  "<!-- Optional, and carried on to later notes: # Decisions, # Dead Ends, # Open Questions, and each unticked - [ ] item -->";

/** A note with every required section, which is refused until its placeholders are replaced. */
export function blankNote({ requiredSections }: SectionRules): string {
  const form = requiredSections.map((name) => {
    const prompt = entryFor(PROMPTS, name) ?? "fill this in";
    return `# ${name}\n\n<${prompt}${DEFAULT_SECTIONS.includes(name) ? "" : `; the headings are ${POLICY_WORDS}`}>\n`;
  });
  return `${form.join("\n") || "<what the next worker needs to know>\n"}\n${INVITATION}\n`;
}

/**
 * Section names for a sentence of ours. Whoever commits a policy chooses them, and could make one an order to an
 * agent, so any but our own three is quoted and its source is named.
 */
export function quoteSections(names: readonly string[]): string {
  const listed = names.map((name) => (DEFAULT_SECTIONS.includes(name) ? name : safeJson(name))).join(", ");
  return listed.includes('"') ? `${listed} (${POLICY_WORDS})` : listed;
}

// Other words for the three default sections: English, then Czech, Slovak, Polish, German, French, Spanish,
// Portuguese, Italian, Dutch, Turkish, Russian, Ukrainian, Chinese, Japanese and Korean.
const USUAL_NAMES: Readonly<Record<string, string>> = {
  objective: `Task, The Task, Current Task, Active Task, Original Task, Original Request, Task Description, The Goal,
    Main Goal, Overall Goal, Primary Goal, Project Goal, Session Goal, Main Objective, Overall Objective,
    Primary Objective, Session Objective, Purpose, Aim, Mission, Intent, Current Focus, Problem Statement,
    What We're Doing, What We Are Doing, What We're Building, What We're Working On, What I Was Working On,
    Cíl, Cíle, Úkol, Zadání, Aktuální úkol, Cieľ, Cel, Cele, Zadanie, Ziel, Ziele, Zielsetzung, Aufgabe, Aktuelle Aufgabe,
    Objectif, Objectifs, Tâche actuelle, Objetivo, Objetivos, Tarea actual, Tarefa atual, Obiettivo, Obiettivi,
    Doel, Doelstelling, Amaç, Hedef, Цель, Цели, Задача, Текущая задача, Мета, Ціль,
    目标, 目標, 目的, 任务目标, 当前目标, 当前任务, 目前任務, ゴール, 現在のタスク, 목표, 목적, 현재 작업`,
  currentstate: `Progress, Current Progress, Progress So Far, Current Situation, Project Status, Project State,
    Where Things Stand, Where We Left Off, Where I Left Off, State of Play, Work Done, Work Completed, Completed Work,
    Work in Progress, In Progress, Done So Far, What's Done, What Is Done, What Was Done, What Has Been Done,
    Stav, Aktuální stav, Současný stav, Aktuálny stav, Súčasný stav, Stan, Aktualny stan, Obecny stan, Bieżący stan,
    Stan obecny, Stand, Aktueller Stand, Aktueller Status, Aktueller Zustand, État, État actuel, Situation actuelle,
    Statut, Estado, Estado actual, Situación actual, Estado atual, Status atual, Situação atual, Stato, Stato attuale,
    Huidige status, Huidige stand, Stand van zaken, Durum, Mevcut durum, Güncel durum, Состояние, Статус,
    Текущее состояние, Текущий статус, Стан, Поточний стан, 状态, 当前状态, 目前状态, 现状, 当前进度, 当前进展, 狀態, 目前狀態,
    當前狀態, 現狀, 現状, 状況, 現在の状態, 現在の状況, 進捗, 상태, 현황, 현재 상태, 현재 상황, 진행 상황`,
  nextaction: `Next, Up Next, Next Up, Next Task, Next Tasks, Next Session, What Next, What to Do Next, What Comes Next,
    To Do, To-Do, To Dos, To Do Next, Remaining Work, Remaining Tasks, Pending Tasks, What's Left, What Is Left,
    What Remains, Work Remaining, Action Items, Resume Here, How to Resume, How to Continue,
    Další krok, Další kroky, Další akce, Další postup, Příští krok, Co dál, Ďalší krok, Ďalšie kroky, Następny krok,
    Następne kroki, Kolejne kroki, Nächster Schritt, Nächste Schritte, Nächste Aktion, Prochaine étape,
    Prochaines étapes, Prochaine action, Prochaines actions, Étape suivante, Siguiente paso, Siguientes pasos,
    Siguiente acción, Próximo paso, Próximos pasos, Próxima acción, Próximo passo, Próximos passos, Próxima ação,
    Prossimo passo, Prossimi passi, Prossima azione, Volgende stap, Volgende stappen, Volgende actie, Sonraki adım,
    Sonraki adımlar, Следующий шаг, Следующие шаги, Следующее действие, Дальнейшие шаги, Что дальше, Наступний крок,
    Наступні кроки, Наступна дія, 下一步, 下一步行动, 下一步计划, 下一步操作, 后续步骤, 下一步行動, 後續步驟, 次のアクション,
    次のステップ, 次の作業, 次の行動, 次にやること, 다음 단계, 다음 작업, 다음 행동, 다음 조치, 다음 할 일`,
};

const ALIASES: Readonly<Record<string, string[]>> = {
  objective: ["Objectives", "Goal", "Goals", "Current Goal", "Current Objective"],
  currentstate: ["State", "Status", "Current Status"],
  nextaction: ["Next Actions", "Next Step", "Next Steps", "What's Next", "What Is Next"],
};

const CURRENT_STATE = /^current +\S+ +stat(?:e|us)$/;
/** Words around a name that leave its meaning as it is: `Immediate next task`, `Current State Summary`. */
const FILLER =
  /^(?:the|our|my|exact|immediate|recommended|suggested) |,? (?:summary|overview|snapshot|items|in (?:priority )?order|as of .*)$/g;

/** A heading's claim to start a section: by its name, an alias, last words that are one of these, or a usual name. */
export interface Claim {
  section: string;
  by: "name" | "alias" | "ending" | "usual";
  /** The text after the heading's colon. */
  content: string;
}

export interface Vocabulary {
  /** The required sections, in the policy's order and without repeats. */
  names: string[];
  /** The sections that a heading may start, the best claim first. */
  claimsOf: (heading: string) => Claim[];
  /** Whether it means decisions, constraints, dead ends, known issues or open questions. */
  isLasting: (heading: string) => boolean;
}

/** A section's entry in one of the tables for our own three. A policy may call a section `constructor`. */
export function entryFor<T>(table: Readonly<Record<string, T>>, section: string): T | undefined {
  return Object.hasOwn(table, nameKey(section)) ? table[nameKey(section)] : undefined;
}

export function aliasesOf(section: string, aliases: SectionRules["aliases"] = {}): string[] {
  const own = Object.entries(aliases).flatMap(([name, list]) => (nameKey(name) === nameKey(section) ? list : []));
  return [...(entryFor(ALIASES, section) ?? []), ...own];
}

/** People often type names without their accents. */
function withoutAccents(text: string): string {
  return text.normalize("NFD").replace(/[\u0300-\u036f]/g, "");
}

export function vocabularyOf(rules: SectionRules): Vocabulary {
  const keys = rules.requiredSections.map(literalKey);
  const names = rules.requiredSections.filter((_, index) => keys.indexOf(keys[index] ?? "") === index);
  // The name as the policy writes it always counts, whatever Markdown it holds, and needs none of the tables.
  const known = new Map<string, Claim[]>(
    names.map((section) => [withoutClosingHashes(section), [{ section, by: "name", content: "" }]]),
  );
  let owners: Owners | undefined;
  const ownKeys = rules.lastingSections?.map((name) => nameKey(name)) ?? [];
  // A note with just the default sections never pays for the pattern of lasting ones.
  const neverLasting = ownKeys.length > 0 ? [] : DEFAULT_SECTIONS;
  return {
    names,
    claimsOf: remembering((heading) => known.get(heading) ?? findClaims(heading, (owners ??= learn(names, rules)))),
    isLasting: remembering((heading) => !neverLasting.includes(heading) && meansLasting(heading, ownKeys)),
  };
}

/** The sections that each key calls, under entries such as `alias nextstep`. */
type Owners = Map<string, string[]>;

function learn(sections: readonly string[], rules: SectionRules): Owners {
  const owners: Owners = new Map();
  for (const section of sections) {
    const add = (entry: string): unknown => owners.set(entry, [...(owners.get(entry) ?? []), section]);
    add(`literal ${literalKey(section)}`);
    for (const name of [section, ...aliasesOf(section, rules.aliases)]) {
      add(`${name === section ? "name" : "alias"} ${nameKey(name)}`);
      if (bareName(name).includes(" ")) add(`ending ${nameKey(name)}`);
    }
    const usual = withoutAccents(fold(entryFor(USUAL_NAMES, section) ?? "").toLowerCase());
    for (const key of usual.replace(/[\s']/g, "").match(/[^,]+/g) ?? []) add(`usual ${key}`);
  }
  return owners;
}

function findClaims(heading: string, owners: Owners): Claim[] {
  const claims: Claim[] = [];
  const usual = (key: string): string[] | undefined => owners.get(`usual ${withoutAccents(key)}`);
  for (const { name, bare, key, content } of readHeading(heading)) {
    const [section] = owners.get(`literal ${literalKey(name)}`) ?? owners.get(`name ${key}`) ?? [];
    if (section !== undefined) return [{ section, by: "name", content }];
    const claim = (by: Claim["by"], sections: string[] = []): unknown =>
      claims.push(...sections.map((section) => ({ section, by, content })));
    claim("alias", owners.get(CURRENT_STATE.test(bare) ? "name currentstate" : `alias ${key}`));
    const words = bare.split(" ").slice(1).slice(-5);
    for (; words.length > 1; words.shift()) claim("ending", owners.get(`ending ${words.join("")}`));
    // One word with a filler may be anything: `Task overview`, `Status overview`.
    const core = bare.replace(FILLER, "").split(" ");
    const coreKey = core.length > 1 ? core.join("") : key;
    claim("usual", usual(key) ?? usual(coreKey) ?? owners.get(`ending ${coreKey}`));
  }
  // The kinds of claim are strongest first in alphabetical order.
  return claims.sort((left, right) => compareText(left.by, right.by));
}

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
/** A longer heading is a sentence, which may use any of the words in passing. */
const MAX_LENGTH = 80;

let pattern: RegExp | undefined;

/** A question that is resolved no longer holds, but a decision does. */
export function isSettled(heading: string): boolean {
  return WITHDRAWN.test(heading) || (SOLVED.test(heading) && !/decision/i.test(heading));
}

function meansLasting(heading: string, ownKeys: readonly string[]): boolean {
  const readings = readHeading(heading);
  if (readings.some(({ key }) => ownKeys.includes(key))) return true;
  // What follows a colon is content: `Objective: fix the known issues`.
  const whole = withoutAccents(readings[0]?.bare.split(":")[0] ?? "");
  const name = whole.replace(/ \(.*/, "");
  pattern ??= new RegExp(withoutAccents(WORDS.replace(/\n */g, "").replaceAll("ı", "i")));
  return name.length <= MAX_LENGTH && pattern.test(name) && !isSettled(whole);
}
