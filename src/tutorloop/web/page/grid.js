// The table of learners and concepts, with its sorting and its pages.
import { badge, dated, h, percent, rich, unseen } from "./parts.js";
import { language, say, t } from "./words.js";

const ROWS = 50;
const LOW = 0.395; // What is shown as 40%.
const UNITS = { day: 86400, hour: 3600, minute: 60 };

export const collator = () => new Intl.Collator(language(), { numeric: true });

function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000, unit = Object.keys(UNITS).find((own) => seconds >= UNITS[own]);
  return unit ? new Intl.RelativeTimeFormat(language()).format(-Math.floor(seconds / UNITS[unit]), unit) : t("just_now");
}

// `chosen` holds the order and the page, and `change` is told of new ones.
export function grid(view, learners, chosen, change) {
  const hasClasses = chosen.class == null && Object.keys(view.classes).length > 1;
  const untried = () => h("td", { class: "cell untried" }, h("span", { "aria-hidden": "true" }, "–"), unseen(t("not_tried")));
  const band = (value) => value >= view.mastered ? "high" : value >= LOW ? "middle" : "low";
  const share = (value) => value == null ? untried() : h("td", { class: `cell ${band(value)}` }, percent(value), value >= view.mastered && " ✓");
  const masteryOf = ({ mastery }, concept) => Object.hasOwn(mastery, concept) ? mastery[concept] : null;
  const columns = [
    { key: "name", label: t("name"), value: (own) => own.name, cell: (own) => h("th", { scope: "row" }, h("a", { href: `#learner/${own.id}`, id: `row-${own.id}` }, own.name)) },
    hasClasses && { key: "class", label: t("class"), value: (own) => own.class_name || null, cell: (own) => h("td", {}, own.class_name) },
    ...view.concepts.map((concept) => ({
      key: `concept ${concept}`, label: rich({ html: view.concept_html[concept] }, "span"), isConcept: true,
      value: (own) => masteryOf(own, concept), cell: (own) => share(masteryOf(own, concept)),
    })),
    {
      key: "active", label: t("last_active"), value: (own) => own.last_active ? -new Date(own.last_active) : Infinity,
      cell: ({ last_active }) => h("td", { class: "quiet" }, last_active ? dated(last_active, ago(last_active)) : t("never")),
    },
    {
      key: "attention", label: t("attention"), value: (own) => -(own.stuck ? 1000 : 0) - own.flagged,
      cell: ({ stuck, flagged }) => h("td", {}, stuck && badge(t(`stuck.${stuck}`), "stuck"), " ", flagged > 0 && badge(say("flags", flagged), "flag")),
    },
  ].filter(Boolean);

  const sorting = columns.find(({ key }) => key === chosen.order.key) ?? columns[hasClasses ? 1 : 0];
  const isDescending = sorting.key === chosen.order.key && chosen.order.isDescending;
  const rows = sorted(learners, sorting.value, isDescending);
  const pages = Math.ceil(rows.length / ROWS), page = Math.min(chosen.page, pages - 1), start = page * ROWS;

  const heading = (column, at) => h("th", {
    scope: "col", class: column.isConcept && "concept", "aria-sort": column === sorting && (isDescending ? "descending" : "ascending"),
  }, h("button", {
    type: "button", id: `sort-${at}`, onclick: () => change({ order: { key: column.key, isDescending: column === sorting && !isDescending } }),
  }, column.label));
  const mean = ({ isConcept, value }) => {
    const values = isConcept ? rows.map(value).filter((own) => own != null) : null;
    return values ? share(values.length ? values.reduce((sum, own) => sum + own) / values.length : null) : h("td");
  };
  const turn = (label, to) => h("button", {
    type: "button", id: `page-${label}`, class: "plain", "aria-disabled": String(to < 0 || to >= pages),
    onclick: () => to >= 0 && to < pages && change({ page: to }),
  }, t(label));

  return [
    h("ul", { class: "legend" },
      h("li", {}, h("span", { class: "cell untried", "aria-hidden": "true" }, "–"), t("not_tried")),
      ["low", "middle", "high"].map((own) => h("li", {}, h("span", { class: `cell ${own}` }), say(`band.${own}`, percent(view.mastered))))),
    h("div", { class: "grid", id: "grid", tabindex: 0, role: "region", "aria-label": t("grid"), "data-page": page }, h("table", {},
      h("thead", {}, h("tr", {}, columns.map(heading))),
      h("tbody", {}, rows.slice(start, start + ROWS).map((own) => h("tr", {}, columns.map(({ cell }) => cell(own))))),
      h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, t("average")), columns.slice(1).map(mean))))),
    h("div", { class: "line" },
      h("span", { class: "quiet", role: "status" }, say("rows", start + 1, Math.min(start + ROWS, rows.length), rows.length)),
      pages > 1 && h("div", { class: "row" }, turn("previous", page - 1), turn("next", page + 1))),
  ];
}

// Those with no value come last in either direction, and equals are in the order of their names.
function sorted(learners, valueOf, isDescending) {
  const { compare } = collator();
  const order = (one, other) => one === other ? 0 : one == null ? 1 : other == null ? -1
    : (isDescending ? -1 : 1) * (typeof one === "string" ? compare(one, other) : one - other);
  return learners.map((own) => [valueOf(own), own])
    .sort(([one, first], [other, second]) => order(one, other) || compare(first.name, second.name))
    .map(([, own]) => own);
}
