import { LEVEL_MEANINGS, type Level } from "../wording.js";

export type Child = Node | string | false | null | undefined | readonly Child[];
type Attributes = Record<string, string | boolean | undefined | (() => void)>;

/** A level, or that of a leak which the guard kept back. */
export type State = Level | "stopped";

export const MEANINGS = { ...LEVEL_MEANINGS, stopped: "The model leaked, and the guard stopped it." };

/**
 * The page's only way to make markup. Strings become text nodes, so no answer is ever parsed as HTML. A function among
 * the attributes listens to the event of that name.
 */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  append(element, children);
  return element;
}

function append(element: Element, child: Child): void {
  if (typeof child === "string" || child instanceof Node) element.append(child);
  else if (child) for (const nested of child) append(element, nested);
}

export function div(className: string, ...children: Child[]): HTMLElement {
  return h("div", { class: className }, children);
}

export function small(text: Child): Child {
  return text && [" ", h("small", {}, text)];
}

export function link(click: () => void, text: string): HTMLElement {
  return h("button", { class: "link", click }, text);
}

export function badge(state: State, text: string = state): HTMLElement {
  return h("span", { class: `badge ${state}`, title: text === state && MEANINGS[state] }, text);
}

export function section(id: string, title: string, ...children: Child[]): HTMLElement {
  return h("section", { id, "aria-labelledby": `${id}-title` }, h("h2", { id: `${id}-title` }, title), children);
}

export function note(...children: Child[]): HTMLElement {
  return h("p", { class: "note" }, children);
}

export function list(tag: "ul" | "ol", items: readonly Child[]): HTMLElement {
  const entries = items.map((item) => h("li", {}, item));
  return h(tag, {}, entries);
}

/** A card that can be closed. */
export function fold(summary: Child, body: Child, open: boolean): HTMLElement {
  return h("details", { class: "card", open }, h("summary", {}, summary), h("div", {}, body));
}

/** `size` of the items are drawn at first, and `printed` of them on paper. */
interface Pages<Item> {
  items: readonly Item[];
  size: number;
  printed?: number;
}

/** A table that scrolls sideways on a narrow screen. */
export function table<Item>(
  kind: string,
  header: string[],
  pages: Pages<Item>,
  cellsOf: (item: Item) => Child[],
): Child {
  const titles = header.map((title) => h("th", { scope: "col" }, title));
  const head = header.length > 0 && h("thead", {}, h("tr", {}, titles));
  const cell = (content: Child, at: number): Child => h("td", { "data-column": header[at] }, content);
  const body = h("tbody");
  const more = paged(body, pages, (item) => h("tr", {}, cellsOf(item).map(cell)));
  return pages.items.length > 0 && [div("scroll", h("table", { class: kind }, head, body)), more];
}

/** Draws a page of items at a time, which keeps a run of any size quick. Returns the button that draws more. */
export function paged<Item>(
  parent: Element,
  { items, size, printed }: Pages<Item>,
  draw: (item: Item) => Child,
): Child {
  let shown = 0;
  const showUpTo = (end: number): void => {
    append(parent, items.slice(shown, end).map(draw));
    shown = Math.max(shown, end);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} not shown)`;
  };
  const expand = (): void => showUpTo(printed ?? items.length);
  const more = h("button", { class: "more", click: () => showUpTo(2 * shown), expand });
  showUpTo(size);
  return more;
}

/** Paper has no buttons, so all that they would show is drawn. */
export function expandAll(): void {
  for (const more of document.querySelectorAll(".more")) more.dispatchEvent(new Event("expand"));
  for (const card of document.querySelectorAll("details")) card.open = true;
}
