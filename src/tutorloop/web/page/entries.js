// What a lesson holds, for the learner and for teachers: readings, turns, questions and their keys.
import { badge, h, rich } from "./parts.js";
import { t } from "./words.js";

export function passages(shown) {
  return shown.map((passage, at) => h("div", { class: "passage" },
    passage.title && passage.source !== shown[at - 1]?.source && h("cite", {}, rich(passage.title)), rich(passage.content)));
}

export function worked({ answer, steps }) {
  return [
    steps.length > 0 && h("ol", { class: "steps" }, steps.map((step) => h("li", {}, rich(step)))),
    h("div", { class: "key" }, h("b", {}, t("right_answer") + t("colon")), rich(answer))];
}

// `learner` is who a screen reader says the learner's words are from.
export function entry({ kind, role, content, right, passages: shown }, learner) {
  if (kind === "reading") return h("div", { class: "entry reading" }, h("b", {}, t("read_first")), passages(shown));
  const isOwn = kind === "learner" || kind === "answer";
  const speaker = { tutor: t(`role.${role}`), question: t("question"), turning: t("now_on") }[kind];
  return h("div", { class: `entry ${kind}${role === "student" ? " peer" : ""}`, role: "group", "aria-label": isOwn && learner },
    speaker && h("b", {}, speaker),
    rich(content),
    right != null && badge(t(right ? "right" : "wrong"), right ? "passed" : "not_passed"),
    shown?.length > 0 && h("details", {}, h("summary", {}, t("passages")), passages(shown)));
}

// A lesson's entries. A dialogue on another problem than the task's begins by showing it.
export function entriesOf({ entries, problems }) {
  return entries.flatMap((own) => own.turn === 0 && problems[own.round]
    ? [{ kind: "turning", round: own.round, content: problems[own.round] }, own] : [own]);
}

// To the end of the page, but no further than leaves the start of `first` in view below the bar.
export function scrollOn(first) {
  const covered = document.querySelector(".bar")?.offsetHeight ?? 0;
  const start = first ? scrollY + first.getBoundingClientRect().top - covered - 12 : Infinity;
  scrollTo(0, Math.min(start, document.body.scrollHeight));
}
