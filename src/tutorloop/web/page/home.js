// A learner's courses, mastery and aims.
import { api } from "./api.js";
import { ANY_LENGTH, bars, button, card, fill, h, help, lessonList, problem, typed } from "./parts.js";
import { patiently, pause } from "./waiting.js";
import { t } from "./words.js";

export function home(screen, { me, again }) {
  if (me.help) return fill(screen, help(me.help), button(t("check_again"), again));
  fill(screen,
    me.courses.length ? me.courses.map(course) : card(null, h("p", {}, t("no_courses"))),
    aims(me, again));
}

function course({ title, finished, mastery, lessons }) {
  const open = lessons.some((lesson) => lesson.step !== "done");
  return card(title, bars(mastery), !lessons.length && h("p", { class: "quiet" }, t("mastery_note")),
    finished ? h("p", {}, t("error.course_finished")) : startButton(title, t(open ? "go_on" : "start")),
    lessonList(lessons, "lesson"));
}

// The request returns only when the lesson is ready, so the lesson is opened as soon as it exists.
export function startButton(title, label) {
  const start = async () => {
    let over = false;
    const open = (lesson) => { if (holder.isConnected) location.hash = `lesson/${lesson.id}`; };
    const find = async () => {
      const { courses } = await api("GET", "me");
      const [last] = courses.find((own) => own.title === title)?.lessons ?? [];
      if (last && last.step !== "done") open(last);
    };
    fill(holder, h("p", { class: "working", role: "status" }, t("step.choosing")));
    patiently("POST", "lessons", { course: title })
      .then(open, (error) => fill(holder, problem(error), error.retryable && button(t("retry"), start)))
      .finally(() => { over = true; });
    while (await pause(400), !over && holder.isConnected) await find().catch(() => {});
  };
  const holder = h("div", {}, button(label, start));
  return holder;
}

function aims(me, again) {
  const inputs = ["goals", "interests"].map((name) => h("input", { id: name, maxlength: ANY_LENGTH, value: me[name] }));
  const outcome = h("div", { role: "status" });
  const onsubmit = (event) => {
    event.preventDefault();
    const stated = Object.fromEntries(inputs.map((input) => [input.id, typed(input)]));
    const isKept = (saved) => Object.entries(stated).every(([name, text]) => saved[name] === text);
    api("PUT", "me", stated).then(
      (saved) => saved.help ? again() : fill(outcome, t(isKept(saved) ? "saved" : "for_your_teacher")),
      (error) => fill(outcome, problem(error)));
  };
  return card(t("about_you"), h("form", { onsubmit },
    inputs.map((input) => [h("label", { for: input.id }, t(input.id)), input]),
    h("button", { class: "plain" }, t("save")), outcome));
}
