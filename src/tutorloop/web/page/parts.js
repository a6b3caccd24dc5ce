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

// The server has escaped `html`, and put MathML in place of TeX and a few tags in place of Markdown.
export function rich(content) {
  const element = h("div", { class: "text" });
  element.innerHTML = content.html;
  return element;
}

export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);
export const button = (label, onclick, kind) => h("button", { type: "button", class: kind, onclick }, label);
export const when = (time) => new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
export const problem = (error) => h("p", { class: "problem", role: "alert" }, t(`error.${error.code}`, t("error.failed")));
export const help = (text) => h("section", { class: "card help", role: "alert" },
  h("h2", {}, t("paused")), h("p", { class: "text" }, text[language()]), h("p", { class: "quiet" }, t("paused_until")));

export function bars(rows) {
  return h("div", { class: "bars" }, rows.map(({ concept, value, mastered }) => h("label", {},
    h("span", {}, concept, mastered && " ✓"),
    h("progress", { max: 1, value }),
    h("span", { class: "share" }, `${Math.round(100 * value)}%`))));
}

export function lessonList(lessons, path) {
  return h("ul", { class: "list" }, lessons.filter((lesson) => lesson.task).map((lesson) => h("li", {},
    h("a", { href: `#${path}/${lesson.id}` }, rich(lesson.task)),
    h("span", { class: `badge ${lesson.result}` }, t(`result.${lesson.result}`)))));
}

function passages(shown) {
  return shown.map((passage, at) => h("blockquote", {},
    passage.source !== shown[at - 1]?.source && h("cite", {}, passage.source), rich(passage.content)));
}

export function entry({ kind, role, content, right, passages: shown }) {
  if (kind === "reading") return h("div", { class: "entry reading" }, h("b", {}, t("read_first")), passages(shown));
  const speaker = { tutor: t(`role.${role}`), question: t("question") }[kind];
  return h("div", { class: `entry ${kind}${role === "student" ? " peer" : ""}` },
    speaker && h("b", {}, speaker),
    rich(content),
    right != null && h("span", { class: `badge ${right ? "passed" : "not_passed"}` }, t(right ? "right" : "wrong")),
    shown?.length > 0 && h("details", {}, h("summary", {}, t("passages")), passages(shown)));
}

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

// A learner's box holds more than the server accepts, so that no part of a pasted text escapes the screen.
// Two boxes of this many characters still fit in one request.
export const ANY_LENGTH = 20000;

// Half of an emoji, or a control character, would have the whole request refused unread.
export const typed = (box) => box.value.toWellFormed().replace(/[\x00-\x08\x0b-\x1f]/g, "").trim();

// `take` gets the text, unless there is none or `send` is disabled.
export function composer(maxlength, take) {
  const [box, send] = [h("textarea", { rows: 2, maxlength, "aria-label": t("your_message") }), h("button", {}, t("send"))];
  const onsubmit = (event) => {
    event.preventDefault();
    if (!send.disabled && typed(box)) take(typed(box));
  };
  box.onkeydown = (event) => { // With a Chinese input method, Enter may only be choosing a word.
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) onsubmit(event);
  };
  return { form: h("form", { class: "composer", onsubmit }, box, send), box, send };
}
