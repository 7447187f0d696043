import { badge, el, head, note, number, plural } from "./dom.js";

export function totals({ syncSets, targets, copies, waiting }) {
  const tile = (label, value, rest, calm) =>
    el("div", { class: calm ? "card" : "card astir" }, el("dt", {}, label), el("dd", {}, el("b", {}, number(value)), rest));
  const share = (label, { good, of }) => tile(label, good, ` of ${number(of)}`, good === of);
  return [share("SyncSets ready", syncSets), share("Targets connected", targets), share("Copies healthy", copies),
    tile("Awaiting a decision", waiting, "", waiting === 0)];
}

function list(title, page, { turn, filtered }, empty, item) {
  return [head(title, page, turn), page.total === 0 ? note(filtered ? "None fits the filter." : empty) : el("ul", {}, page.items.map(item))];
}

const some = (names, few = 4) => names.slice(0, few).join(", ") + (names.length > few ? ` and ${names.length - few} more` : "");

const subject = (label, name, rest) => el("div", { class: "subject" }, label, el("b", {}, name), rest && el("span", { class: "quiet" }, rest));

const hint = (text) => el("p", { class: "mend" }, el("span", { class: "label" }, "Mend"),
  el("span", {}, text.split("`").map((part, i) => (i % 2 ? el("code", {}, part) : part))));

export const problems = (page, how) => list("Problems", page, how, "Nothing needs mending.", (p) => el("li", {},
  subject(badge(p.health, p.reason), p.object, p.targets && p.object !== `SyncTarget ${p.targets[0]}` && `on ${some(p.targets)}`),
  el("p", { class: "message" }, p.message), hint(p.mend)));

export const waiting = (page, how) => list("Waiting", page, how, "Nothing waits for its turn.", (w) => el("li", {},
  subject(badge("Progressing"), some(w.objects, 2), `on ${some(w.targets)}`), el("p", { class: "message" }, w.message)));

export const warnings = (page, how) => list("Warnings", page, how, "There is no warning.", (w) => el("li", {},
  subject(badge("Held", w.reason), w.object), el("p", { class: "message" }, w.message), hint(w.mend)));

// origin tells a source from the hub's own object of the same name.
export const origin = ({ tenant, bundle }) => (tenant ? ` of ${tenant}` : bundle ? ` in Bundle ${bundle}` : "");

const checks = { Pending: "Progressing", Passed: "Healthy", Failed: "Failed" };

export const reviews = (page, how) => list("Pending reviews", page, how, "No change awaits review.", (r) => el("li", {},
  subject(badge("Held", plural(r.changes, "change")), r.branch, `for ${r.target}`),
  el("p", { class: "message" }, el("code", {}, r.commit.slice(0, 7)), ` in ${r.repository}`),
  r.check && el("p", { class: "message" }, badge(checks[r.check.result], `Check ${r.check.result.toLowerCase()}`), ` ${r.check.message}`),
  /^https?:\/\//.test(r.pullRequest) ? el("p", {}, el("a", { href: r.pullRequest, rel: "noreferrer" }, r.pullRequest)) : hint(r.mend)));

export const holds = (page, how) => list("Held prunes", page, how, "No removal awaits confirmation.", (h) => {
  const key = `${h.target}/${h.reason}/${h.syncSet}`;
  return el("li", {},
    subject(badge("Held", h.reason), h.syncSet ?? "", `on ${h.target}`),
    el("details", { "data-key": key },
      el("summary", { "data-key": `${key}/summary` }, plural(h.count, "copy", "copies")),
      h.objects.map((object) => el("div", {}, object)),
      h.count > h.objects.length && el("div", { class: "quiet" }, `and ${number(h.count - h.objects.length)} more`)),
    hint(h.mend));
});

export function sources(page, listed, { turn, filtered, open }) {
  if (page.total === 0) {
    const empty = filtered ? "No source fits the filter." : "No source has a status. Kinds without one, such as ConfigMaps, are only counted above.";
    return [head("Sources", page, turn), note(listed ? empty : "The sources are being read…")];
  }
  const row = (s) => el("tr", {},
    el("th", { scope: "row" },
      el("button", { type: "button", class: "link", "data-key": s.view, click: () => open(s.view) }, s.object),
      origin(s) && el("span", { class: "quiet" }, origin(s))),
    el("td", {}, badge(s.health)),
    el("td", { class: "quiet figure" }, `${s.copies.good} of ${s.copies.of}`),
    el("td", {}, el("div", { class: "chips" }, s.worst.map((c) => badge(c.health, c.name, c.health)),
      s.copies.of > s.worst.length && el("span", { class: "quiet" }, `+${s.copies.of - s.worst.length}`))));
  return [head("Sources", page, turn), el("div", { class: "scroll", "data-key": "sources" }, el("table", { class: "rows" },
    el("thead", {}, el("tr", {}, ["Source", "Health", "Healthy on", "Targets, the worst first"].map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", {}, page.items.map(row))))];
}

export function comparison({ targets, fields, truncated }) {
  const row = (name, values, differs) => el("tr", { class: differs ? "differs" : undefined },
    el("th", { scope: "row" }, name), values.map((value) => el("td", {}, value === "" ? el("span", { class: "none" }, "–") : value)));
  const differ = (field) => targets.some((t) => t[field] !== targets[0][field]);
  return [
    el("div", { class: "scroll", tabindex: "0", role: "region", "aria-label": "Status on each target", "data-key": "comparison" },
      el("table", { class: "rows comparison" },
        el("thead", {}, el("tr", {}, el("td", {}), targets.map((t) => el("th", { scope: "col" }, t.name)))),
        el("tbody", {},
          row("Health", targets.map((t) => badge(t.health)), differ("health")),
          row("Message", targets.map((t) => t.message), differ("message")),
          row("State", targets.map((t) => t.state), differ("state")),
          row("Source generation", targets.map((t) => t.generation || ""), differ("generation"))),
        el("tbody", { class: "status" }, fields.map((f) => row(f.path, f.values, f.differs))))),
    note(`Shaded fields differ between targets.${truncated ? " This status is large, and some fields are left out." : ""}`),
  ];
}
