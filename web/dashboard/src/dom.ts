// Strings only ever become text nodes: keys are users' text.

export type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className: string, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function find(selector: string, within: ParentNode = document): HTMLElement {
  const found = within.querySelector<HTMLElement>(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}

/** Keeps the children that have not changed, so that a key can be selected and a screen reader hears only news. */
export function fill(target: Node, ...children: Child[]): void {
  children.forEach((child, i) => {
    const wanted = typeof child === "string" ? document.createTextNode(child) : child;
    const present = target.childNodes[i];
    if (!present) target.appendChild(wanted);
    else if (present.cloneNode().isEqualNode(wanted.cloneNode())) fill(present, ...wanted.childNodes);
    else present.replaceWith(wanted);
  });
  while (target.childNodes.length > children.length) target.lastChild?.remove();
}

export function meter(share: number): HTMLElement {
  const bar = element("span", "meter");
  bar.style.setProperty("--share", Math.min(1, share).toFixed(3));
  return bar;
}
