export type Child = Node | string | false | null | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

const EXPAND = "expand";

/** The page's only way to make markup. Strings become text nodes, so no answer is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren();
  append(element, children);
}

function append(element: Element, child: Child): void {
  if (typeof child === "string" || child instanceof Node) element.append(child);
  else if (child) for (const nested of child) append(element, nested);
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, children);
  element.addEventListener("click", onClick);
  return element;
}

export function link(onClick: () => void, ...children: Child[]): HTMLButtonElement {
  return button({ class: "link" }, onClick, children);
}

export function section(id: string, title: string, ...children: Child[]): HTMLElement {
  return h("section", { id, "aria-labelledby": `${id}-title` }, h("h2", { id: `${id}-title` }, title), children);
}

export function note(...children: Child[]): HTMLElement {
  return h("p", { class: "note" }, children);
}

export function list(tag: "ul" | "ol", items: readonly Child[]): HTMLElement {
  return h(
    tag,
    {},
    items.map((item) => h("li", {}, item)),
  );
}

/** A table that scrolls sideways on a narrow screen. */
export function table(className: string, header: readonly Child[], body: Child): HTMLElement {
  const titles = header.map((title) => h("th", { scope: "col" }, title));
  const head = header.length > 0 && h("thead", {}, h("tr", {}, titles));
  return h("div", { class: "scroll" }, h("table", { class: className }, head, body));
}

export function row(...cells: Child[]): HTMLElement {
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

/**
 * Draws a page of items at a time, which keeps a run of any size quick. Returns the button that draws more. Before the
 * page is printed, it draws the first `printed` items.
 */
export function paged<Item>(
  parent: Element,
  items: readonly Item[],
  size: number,
  draw: (item: Item) => Child,
  printed: number = items.length,
): Child {
  let shown = 0;
  const showUpTo = (end: number): void => {
    append(parent, items.slice(shown, end).map(draw));
    shown = Math.max(shown, end);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} not shown)`;
  };
  const more = button({ class: "more" }, () => showUpTo(2 * shown));
  more.addEventListener(EXPAND, () => showUpTo(printed));
  showUpTo(size);
  return more;
}

/** A card that draws its body when it is first opened. */
export function fold(summary: Child, body: () => Child, isOpen: boolean): HTMLElement {
  const card = h("details", { class: "card", open: isOpen }, h("summary", {}, summary));
  const draw = (): void => {
    if (card.childElementCount === 1) card.append(h("div", {}, body()));
  };
  card.addEventListener("toggle", draw);
  card.addEventListener(EXPAND, () => {
    draw();
    card.open = true;
  });
  if (isOpen) draw();
  return card;
}

/** Paper has no buttons, so all that they would show is drawn. A page of items may hold cards, and a card pages. */
export function expandAll(): void {
  for (const selector of [".more", "details", "details .more"]) {
    for (const element of document.querySelectorAll(selector)) element.dispatchEvent(new Event(EXPAND));
  }
}
