export type Child = Node | string;

/** Strings become text nodes: nothing in the page is ever parsed as HTML. */
export function element(tag: string, className = "", ...children: Child[]): HTMLElement {
  const made = document.createElement(tag);
  if (className !== "") made.className = className;
  made.append(...children);
  return made;
}

/** For text that may run from right to left. */
export function usersText(tag: string, className: string, ...children: Child[]): HTMLElement {
  return Object.assign(element(tag, className, ...children), { dir: "auto" });
}

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** Replaces the children with any number of others; spreading thousands of arguments would overflow the stack. */
export function fill(parent: HTMLElement, children: Iterable<Child>): HTMLElement {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}
