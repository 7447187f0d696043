// All that comes from the hub enters the page here, as text nodes and attribute values.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter((child) => child || child === 0);

export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const drawn = new Map();

// draw replaces a part only when its data has changed, and keeps the reader's place: by its data-key,
// an element stays focused, open and scrolled.
export function draw(id, data, build) {
  const text = JSON.stringify(data);
  if (drawn.get(id) === text) return;
  drawn.set(id, text);

  const part = byId(id);
  const keyed = () => [...part.querySelectorAll("[data-key]")];
  const focused = part.contains(document.activeElement);
  const before = new Map(keyed().map((node) => [node.dataset.key, {
    focus: node === document.activeElement, open: node.open, left: node.scrollLeft, top: node.scrollTop,
  }]));
  part.replaceChildren(...present([build()]));
  const kept = keyed().map((node) => [node, before.get(node.dataset.key)]).filter(([, was]) => was);
  for (const [node, was] of kept) if (was.open) node.open = true;
  for (const [node, was] of kept) {
    if (was.left || was.top) node.scrollTo(was.left, was.top);
    if (was.focus) node.focus({ preventScroll: true });
  }
  if (focused && !part.contains(document.activeElement)) {
    part.tabIndex = -1;
    part.focus({ preventScroll: true });
  }
}

export const number = (n) => n.toLocaleString("en");

export const plural = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

// Each health has a sign, so that colour is never the only clue.
const signs = { Healthy: "✓", Progressing: "↻", Held: "‖", Degraded: "!", Unreachable: "?", Conflict: "≠", Failed: "✕" };

export const healths = Object.keys(signs);

export const sign = (health) => el("span", { class: "sign", "aria-hidden": "true" }, signs[health]);

export const badge = (health, text = health, title = undefined) => el("span", { class: "badge", "data-health": health, title }, sign(health), text);

export const note = (text) => el("p", { class: "note quiet" }, text);

// head is a card's title, with the pager of its list if that needs one.
export function head(title, page, turn, ...extras) {
  const end = page.first + page.items.length;
  const step = (label, arrow, by, possible) => el("button", {
    type: "button", "data-key": label, "aria-label": `${label} page of ${title}`, "aria-disabled": String(!possible),
    click: () => possible && turn(page.number + by),
  }, arrow);
  return el("div", { class: "head" },
    el("h2", {}, title, page.total > 0 && el("span", { class: "count" }, number(page.total))),
    extras,
    page.items.length < page.total && el("div", { class: "pager quiet" },
      `${number(page.first + 1)}–${number(end)}`, step("Previous", "‹", -1, page.first > 0), step("Next", "›", 1, end < page.total)));
}
