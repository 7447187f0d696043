import { badge, el, head, healths, note, number, sign } from "./dom.js";

// With more targets than this, a cell has room only for its sign.
const roomy = 10;

export function matrix(kind, page, targets, { turn, choose, filtered }) {
  const compact = targets.length > roomy;
  if (compact) { // the columns may not all fit, so those that need attention come first
    const troubled = new Set(page.items.flatMap((set) => set.targets).filter((cell) => cell.health !== "Healthy").map((cell) => cell.name));
    const calm = (target) => target.ready && !troubled.has(target.name);
    targets = targets.toSorted((a, b) => calm(a) - calm(b));
  }
  const legend = compact && el("div", { class: "legend" }, healths.map((health) => badge(health)));
  if (page.total === 0) {
    return [head(`${kind}s`, page, turn), note(filtered ? `No ${kind} fits the filter.` : `There is no ${kind} yet. Once you apply one, it shows here.`)];
  }
  const table = el("table", { class: compact ? "matrix compact" : "matrix", keydown: move, focusin: rove },
    el("thead", {}, el("tr", {}, el("th", { scope: "col" }, kind), targets.map(column), el("td", { class: "rest" }))),
    el("tbody", {}, page.items.map((set) => row(set, targets, compact, choose))));
  table.querySelector("button")?.setAttribute("tabindex", "0");
  return [head(`${kind}s`, page, turn, legend), el("div", { class: "scroll", "data-key": "matrix" }, table)];
}

function column(target) {
  const state = target.ready ? target.mode : target.reason;
  return el("th", { scope: "col", title: `${target.name}: ${target.message}`, "data-health": target.ready ? undefined : "Unreachable" },
    el("span", { class: "target" }, target.name, state && el("small", {}, state)));
}

function row(set, targets, compact, choose) {
  const cells = new Map(set.targets.map((cell) => [cell.name, cell]));
  return el("tr", {},
    el("th", { scope: "row", title: set.message }, el("div", { class: "set" }, el("span", { class: "name" }, set.name), badge(set.health, set.reason)),
      set.revision > 0 && el("div", { class: "revision quiet", title: set.revisionReason }, [`revision ${set.revision}`, set.revisionReason].filter(Boolean).join(": "))),
    targets.map(({ name }) => el("td", {}, cells.has(name) ? button(set, cells.get(name), compact, choose) : el("span", { class: "none" }, "·"))),
    el("td", { class: "rest" }));
}

function button(set, cell, compact, choose) {
  const troubles = healths.slice(1).filter((health) => cell[health.toLowerCase()]).map((health) => `${cell[health.toLowerCase()]} ${health}`);
  const words = [`${set.name} on ${cell.name}: ${cell.healthy} of ${cell.total} healthy`, ...troubles].join(", ");
  return el("button", {
    type: "button", class: "cell", tabindex: "-1", title: words, "aria-label": words,
    "data-key": `${set.name}/${cell.name}`, "data-health": cell.health, click: () => choose(cell.name),
  }, sign(cell.health), !compact && `${number(cell.healthy)}/${number(cell.total)}`);
}

// The whole matrix is one stop for Tab, and the arrows move within it.
function rove(event) {
  event.currentTarget.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  event.target.setAttribute("tabindex", "0");
}

function move(event) {
  const cell = event.target.closest("td");
  if (!cell || event.altKey || event.ctrlKey || event.metaKey) return;
  const across = [...cell.parentElement.cells];
  const down = [...cell.closest("tbody").rows].map((row) => row.cells[cell.cellIndex]);
  const after = (line) => line.slice(line.indexOf(cell) + 1);
  const way = {
    ArrowRight: after(across), ArrowLeft: after(across.toReversed()), ArrowDown: after(down), ArrowUp: after(down.toReversed()),
    Home: across, End: across.toReversed(),
  }[event.key];
  if (!way) return;
  event.preventDefault();
  way.map((next) => next.querySelector("button")).find(Boolean)?.focus();
}
