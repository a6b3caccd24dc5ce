// The class overview: who is stuck, mastery by concept, and the errors that learners share.
import { alertCards } from "./alerts.js";
import { draftOf } from "./drafts.js";
import { collator, grid } from "./grid.js";
import { badge, button, card, changeDetector, facts, fill, h, problem, rich } from "./parts.js";
import { pause, promptly } from "./waiting.js";
import { language, say, t } from "./words.js";

const WEEK = 7 * 24 * 3600 * 1000;
const EVERY_CLASS = "*";
const FILTERS = {
  all: () => true,
  stuck: (learner) => learner.stuck,
  idle: ({ last_active }) => !last_active || Date.now() - new Date(last_active) > WEEK,
  flagged: (learner) => learner.flagged,
};

const folded = (text) => text.normalize("NFKC").normalize("NFD").replace(/[\p{M}\s]/gu, "").toLowerCase();

export async function overview(screen) {
  // What the teacher has chosen is still there when they come back from a learner's page.
  const chosen = draftOf("class");
  Object.assign(chosen, { only: "all", search: "", order: {}, page: 0, ...chosen });
  const [open, resolved] = alertCards(screen);
  const [notice, tiles, table, errors, service] = [h("div"), h("div", { class: "tiles" }), h("div"), h("div"), h("div")];
  const courses = h("select", { id: "course", onchange: () => choose({ course: courses.value }) });
  const classes = h("select", { id: "class", onchange: () => choose({ class: classes.value === EVERY_CLASS ? null : classes.value.slice(1) }) });
  const search = h("input", {
    id: "search", type: "search", value: chosen.search, placeholder: t("name_or_id"), autocomplete: "off",
    oninput: () => narrow({ search: search.value }),
  });
  const field = (label, input) => h("div", {}, h("label", { for: input.id }, label), input);
  const tools = h("div", { class: "tools", hidden: true },
    field(t("course"), courses), field(t("class"), classes), field(t("find_learner"), search), button(t("download"), download, "plain"));
  const results = h("div", {}, tiles, table, h("div", { class: "columns" }, errors, service));
  const hasChanged = changeDetector();
  let view = null; // Null until the chosen course and class have come, so that no others are taken for them.
  let asked = 0, loaded = 0; // How many requests have been made, and when the last one succeeded.
  screen.classList.add("wide");
  fill(screen,
    h("div", { class: "line title" }, h("h1", {}, t("overview")), h("a", { href: "#practice" }, t("practice_link"))),
    open, tools, notice, results, resolved);

  const query = (more) => new URLSearchParams(
    Object.entries({ course: chosen.course, class: chosen.class, ...more }).filter(([, value]) => value != null));

  async function load() {
    const own = ++asked, { error, ...now } = await promptly("GET", `teacher/class?${query()}`).catch((error) => ({ error }));
    if (own !== asked) return;
    if (error?.code === "not_found" && chosen.course) return choose({ course: null });
    fill(notice, error && !view && problem(error)); // Results that are shown stay, and the bar says that they are old.
    if (error) return;
    if (chosen.class != null && !Object.hasOwn(now.classes, chosen.class)) return choose({ class: null });
    const isFirst = !view, minute = Math.floor(Date.now() / 60000); // "Last active" counts minutes.
    [view, chosen.course, loaded] = [now, now.course, Date.now()];
    tools.hidden = results.hidden = false;
    if (hasChanged(now, minute) || isFirst) draw();
  }

  function choose(values) {
    Object.assign(chosen, values, { page: 0, missed: null });
    [view, results.hidden] = [null, true];
    fill(notice, h("p", { class: "working" }, t("loading")));
    return load();
  }

  function narrow(values) {
    Object.assign(chosen, { page: 0 }, values);
    if (view) draw();
  }

  async function download() {
    const today = new Date().toLocaleDateString("sv"); // Swedish dates are 2027-01-31.
    const name = [chosen.class, chosen.course, today].filter(Boolean).join(" ");
    const file = await promptly("GET", `teacher/class.csv?${query({ language: language() })}`).catch((error) => void fill(notice, problem(error)));
    if (!file) return;
    const link = h("a", { href: URL.createObjectURL(file), download: `${name}.csv` });
    link.click();
    URL.revokeObjectURL(link.href);
  }

  function draw() {
    const focused = document.activeElement.id, scrolled = table.querySelector(".grid");
    const place = [scrolled?.scrollLeft ?? 0, scrolled?.dataset.page === String(chosen.page) ? scrolled.scrollTop : 0];
    const names = Object.keys(view.classes).sort(collator().compare);
    offer(courses, view.course, [
      ...view.courses.map((title) => [title, title]), ...view.removed_courses.map((title) => [title, `${title} · ${t("removed")}`])]);
    offer(classes, chosen.class == null ? EVERY_CLASS : `=${chosen.class}`, [
      [EVERY_CLASS, t("all_classes")], ...names.map((name) => [`=${name}`, `${name || t("no_class")} (${view.classes[name]})`])]);
    fill(tiles, Object.entries(FILTERS).map(([only, holds]) => h("button", {
      type: "button", id: `only-${only}`, class: `tile ${only}`, "aria-pressed": String(chosen.only === only),
      onclick: () => narrow({ only, missed: null }),
    }, h("b", {}, view.learners.filter(holds).length.toLocaleString(language())), " ", h("span", {}, t(`only.${only}`)))));

    const missed = view.errors.find(({ question }) => question === chosen.missed), ids = new Set(missed?.learners), wanted = folded(chosen.search);
    const shown = view.learners.filter((learner) => FILTERS[chosen.only](learner) && (!missed || ids.has(learner.id))
      && (!wanted || folded(learner.name).includes(wanted) || folded(learner.school_id).includes(wanted)));
    fill(table, card(t("grid"),
      missed && h("p", { class: "row" }, t("only_missed"), button(t("show_all"), () => narrow({ missed: null }), "plain")),
      shown.length ? grid(view, shown, chosen, narrow) : h("p", { role: "status" }, t(view.learners.length ? "nobody" : "no_learners"))));
    table.querySelector(".grid")?.scrollTo(...place);
    fill(errors, sharedErrors(view.errors, (question) => {
      narrow({ missed: question, only: "all", search: search.value = "" });
      table.querySelector(".grid").focus();
    }));
    fill(service, card(t("service"), facts({
      model: view.model, trouble: view.problem,
      failures: Object.entries(view.failures).map(([code, count]) => `${count} × ${t(`error.${code}`)}`),
    })));
    if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  // A whole school takes the server longer than a class, and so is asked for less often.
  const isDue = () => !view || (!document.hidden && Date.now() - loaded >= 30 * view.learners.length);
  while (screen.isConnected) {
    if (isDue()) await load();
    await pause(5000);
  }
}

// An open list stays open unless its options have changed.
function offer(select, value, options) {
  const shown = [...select.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(shown) !== JSON.stringify(options)) fill(select, options.map(([own, label]) => h("option", { value: own }, label)));
  if (select.value !== value) select.value = value;
}

function sharedErrors(errors, showWho) {
  return card(t("shared_errors"), h("p", { class: "quiet" }, t("shared_errors_note")),
    !errors.length && h("p", {}, t("no_shared_errors")),
    h("ul", { class: "list errors" }, errors.map(({ question, html, learners, attempted, answers }, at) => h("li", {},
      h("div", {}, rich({ html }), h("p", { class: "row" },
        h("b", {}, say("got_wrong", learners.length, attempted)),
        answers.map(([answer, count]) => badge(say("answered", answer, count), "not_passed")))),
      h("button", { type: "button", id: `who-${at}`, class: "plain", onclick: () => showWho(question) }, t("show_who"))))));
}
