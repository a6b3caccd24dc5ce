// The pieces that the learner's and the teacher's screens share.
import { language, t } from "./words.js";

// Children that are strings become text, never markup.
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// Returns a function that says whether its arguments differ from those of its last call. A part that is drawn
// only after a change keeps its focus and its open details, and a screen reader does not say it again.
export function changeDetector() {
  let last;
  return (...values) => {
    const before = last;
    last = JSON.stringify(values);
    return last !== before;
  };
}

// The server has escaped `html`, and put MathML in place of TeX and a few tags in place of Markdown.
// A formula or a table that is too wide scrolls by itself.
export function rich(content, tag = "div") {
  const element = h(tag, { class: "text" });
  element.innerHTML = content.html;
  element.classList.toggle("marked", Boolean(element.querySelector("p, h3, ul, ol, table, pre, hr")));
  for (const wide of element.querySelectorAll("math, table")) {
    const isInline = wide.getAttribute("display") === "inline", frame = h("span", { class: isInline ? "scrolls inline" : "scrolls" });
    wide.replaceWith(frame);
    frame.append(wide);
  }
  return element;
}

export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);
export const button = (label, onclick, kind) => h("button", { type: "button", class: kind, onclick }, label);
// For what cannot be undone. The second half of a double click was aimed at whatever was here before.
export const confirming = (label, question, act) => button(label, ({ detail }) => {
  if (detail < 2 && confirm(question)) act();
}, "plain");
export const badge = (label, kind = "") => h("span", { class: `badge ${kind}` }, label);
export const unseen = (text, tag = "span") => h(tag, { class: "unseen" }, text); // For screen readers.
export const percent = (share) => `${Math.round(100 * share)}%`;
export const when = (time) => new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
export const dated = (time, text = when(time)) => h("time", { datetime: time, title: when(time) }, text);
export const problem = (error) => h("p", { class: "problem", role: "alert" }, t(`error.${error.code}`, t("error.failed")));
export const help = (text) => h("section", { class: "card help", role: "alert" },
  h("h2", {}, t("paused")), h("p", { class: "text" }, text[language()]), h("p", { class: "quiet" }, t("paused_until")));

export function bars(rows) {
  return h("div", { class: "bars" }, rows.map(({ concept, html, value, mastered, tried = true }) => h("label", {},
    h("span", {}, html ? rich({ html }, "span") : concept, mastered && " ✓"),
    tried ? [h("progress", { max: 1, value }), h("span", { class: "share" }, percent(value))]
      : h("span", { class: "untried" }, t("not_tried")))));
}

export function lessonList(lessons, path, flagged = []) {
  return h("ul", { class: "list" }, lessons.filter((lesson) => lesson.task).map((lesson) => h("li", {},
    h("div", {}, h("a", { href: `#${path}/${lesson.id}` }, rich(lesson.task)), dated(lesson.begun)),
    flagged.includes(lesson.id) && badge(t("flagged"), "flag"),
    badge(t(`result.${lesson.result}`), lesson.result ?? ""))));
}

// A value is a text, an element, or a list of them. Those that are empty are left out.
export function facts(rows) {
  const given = Object.entries(rows).filter(([, value]) => value instanceof Node || value?.length);
  return h("dl", {}, given.map(([name, value]) => [
    h("dt", {}, t(name)),
    h("dd", {}, Array.isArray(value) ? h("ul", {}, value.map((own) => h("li", {}, own))) : value)]));
}
