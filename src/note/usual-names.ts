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
    What Remains, Action Items, Resume Here, How to Resume, How to Continue,
    Další krok, Další kroky, Další akce, Další postup, Příští krok, Co dál, Ďalší krok, Ďalšie kroky, Następny krok,
    Następne kroki, Kolejne kroki, Nächster Schritt, Nächste Schritte, Nächste Aktion, Prochaine étape,
    Prochaines étapes, Prochaine action, Prochaines actions, Étape suivante, Siguiente paso, Siguientes pasos,
    Siguiente acción, Próximo paso, Próximos pasos, Próxima acción, Próximo passo, Próximos passos, Próxima ação,
    Prossimo passo, Prossimi passi, Prossima azione, Volgende stap, Volgende stappen, Volgende actie, Sonraki adım,
    Sonraki adımlar, Следующий шаг, Следующие шаги, Следующее действие, Дальнейшие шаги, Что дальше, Наступний крок,
    Наступні кроки, Наступна дія, 下一步, 下一步行动, 下一步计划, 下一步操作, 后续步骤, 下一步行動, 後續步驟, 次のアクション,
    次のステップ, 次の作業, 次の行動, 次にやること, 다음 단계, 다음 작업, 다음 행동, 다음 조치, 다음 할 일`,
};

/** People often type these names without their accents. */
export function withoutAccents(decomposed: string): string {
  return decomposed.replace(/[\u0300-\u036f]/g, "");
}

/** The keys of a section's usual names, without accents. All are folded at once, since most runs pay for it. */
export function usualKeys(sectionKey: string): string[] {
  if (!Object.hasOwn(USUAL_NAMES, sectionKey)) return [];
  const names = (USUAL_NAMES[sectionKey] ?? "").normalize("NFKD").toUpperCase().toLowerCase();
  return withoutAccents(names).replace(/[\s']/g, "").split(",");
}
