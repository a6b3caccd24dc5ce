// A learner's courses, mastery and aims.
import { badge, bars, button, card, fill, h, help, lessonList, problem } from "./parts.js";
import { patiently, pause, promptly } from "./waiting.js";
import { t } from "./words.js";
import { drafted, saving, toScreen, typed } from "./writing.js";

const AIM_CHARACTERS = 200;
const courseFinished = () => h("p", { role: "status" }, t("error.course_finished"));

export function home(screen, { me, again }) {
  if (me.help) return fill(screen, help(me.help), button(t("check_again"), again));
  fill(screen,
    h("h1", {}, t("my_courses")),
    me.courses.length ? me.courses.map(course) : card(null, h("p", {}, t("no_courses"))),
    aims(me, again),
    me.removed_courses.map(course));
}

function course({ title, finished, removed, mastery, lessons }) {
  const open = lessons.some((lesson) => lesson.step !== "done");
  return card([title, removed && badge(t("removed"))], bars(mastery),
    !removed && mastery.some(({ tried }) => tried) && h("p", { class: "quiet" }, t("mastery_note")),
    !removed && (finished ? courseFinished() : startButton(title, t(open ? "go_on" : "start"))),
    lessonList(lessons, "lesson"));
}

// The request returns only when the lesson is ready, so the lesson is opened as soon as it exists.
export function startButton(title, label) {
  const start = async () => {
    let over = false;
    const open = (lesson) => { if (holder.isConnected) location.hash = `lesson/${lesson.id}`; };
    const find = async () => {
      const { courses } = await promptly("GET", "me");
      const [last] = courses.find((own) => own.title === title)?.lessons ?? [];
      if (last && last.step !== "done") open(last);
    };
    const refused = (error) => fill(holder,
      error.code === "course_finished" ? courseFinished() : problem(error), error.retryable && button(t("retry"), start));
    fill(holder, h("p", { class: "working", role: "status" }, t("step.choosing")));
    patiently("POST", "lessons", { course: title }).then(open, refused).finally(() => { over = true; });
    while (await pause(400), !over && holder.isConnected) await find().catch(() => {});
  };
  const holder = h("div", {}, button(label, start));
  return holder;
}

function aims(me, again) {
  const fields = ["goals", "interests"].map((id) => drafted(h("input", { id, autocomplete: "off" }), id, AIM_CHARACTERS, me[id]));
  const outcome = h("div", { role: "status" });
  const onsubmit = (event) => {
    event.preventDefault();
    const stated = Object.fromEntries(fields.map(({ box }) => [box.id, toScreen(typed(box))]));
    const isKept = (saved) => Object.entries(stated).every(([name, text]) => saved[name] === text);
    fill(outcome);
    saving(fields, () => promptly("PUT", "me", stated)).then((saved) => {
      saved.help ? again() : fill(outcome, t(isKept(saved) ? "saved" : "for_your_teacher"));
    }, (error) => fill(outcome, problem(error)));
  };
  return card(t("about_you"), h("form", { onsubmit },
    fields.map(({ box, count }) => [h("label", { for: box.id }, t(box.id)), box, count]),
    h("button", { class: "plain" }, t("save")), outcome));
}
