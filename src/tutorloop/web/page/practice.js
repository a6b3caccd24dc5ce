// A teacher's practice on the simulated student: choosing, tutoring, and the debrief.
import { api } from "./api.js";
import { button, card, composer, fill, h, newId, problem, rich } from "./parts.js";
import { patiently } from "./waiting.js";
import { language, t } from "./words.js";

const PATH = "teacher/practice";
const working = (what) => h("p", { class: "working" }, t(what));

export async function choosePractice(screen) {
  const offers = await api("GET", PATH);
  if (!offers.length) return fill(screen, card(t("practice"), h("p", {}, t("no_problems"))));
  const level = h("select", { id: "level" }, ["weak", "average", "strong"].map((value) => h("option", { value }, t(`level.${value}`))));
  const chosen = h("select", { id: "problem" }, offers.map(({ course, question }, value) => (
    h("option", { value }, `${course}: ${question.slice(0, 80)}`))));
  const [notice, start] = [h("div", { role: "status" }), h("button", {}, t("begin"))];
  const onsubmit = (event) => {
    event.preventDefault();
    const { course, task } = offers[chosen.value];
    start.disabled = true;
    fill(notice, working("student_thinks"));
    patiently("POST", PATH, { course, task, level: level.value }).then(
      ({ id }) => { location.hash = `tutoring/${id}`; },
      (error) => { start.disabled = false; fill(notice, problem(error)); });
  };
  fill(screen, card(t("practice"), h("p", {}, t("practice_about")), h("form", { onsubmit },
    h("label", { for: "level" }, t("level")), level, h("label", { for: "problem" }, t("problem")), chosen, start, notice)));
}

export async function tutoring(screen, { id }) {
  let view = await api("GET", `${PATH}/${id}`), sent = null;
  const [said, notice, foot] = [h("div", { class: "entries", role: "log" }), h("div", { role: "status" }), h("div", { class: "foot" })];
  const { form, box, send } = composer(view.message_characters, async (text) => {
    if (sent?.text !== text) sent = { id: newId(), text };
    if (await post("messages", "student_thinks", sent)) [sent, box.value] = [null, ""];
  });
  const end = button(t("see_debrief"), () => post("debrief", "step.summing_up"), "plain");
  fill(screen, card(`${t("problem")} · ${t(`level.${view.level}`)}`, rich(view.problem)), said, notice, form, foot);
  draw();

  async function post(what, doing, body) {
    send.disabled = end.disabled = box.readOnly = true;
    fill(notice, working(doing));
    const error = await patiently("POST", `${PATH}/${id}/${what}`, body).then((next) => { view = next; }, (own) => own);
    send.disabled = end.disabled = box.readOnly = false;
    fill(notice, error && problem(error));
    draw();
    return !error;
  }

  function draw() {
    const worded = view.worded[language()];
    fill(said, view.entries.map(({ kind, content }, at) => h("div", { class: `entry ${kind === "tutor" ? "learner" : "peer"}` },
      h("b", {}, t(kind === "tutor" ? "you" : "student")), rich(content),
      kind === "tutor" && worded && h("ul", { class: "notes" }, worded.notes[(at - 1) / 2].map((note) => h("li", {}, note))))));
    form.hidden = view.finished;
    fill(foot, !worded ? end : card(t("debrief"),
      h("dl", {}, Object.entries(worded.summary).map(([name, text]) => [h("dt", {}, name), h("dd", {}, text)])),
      h("a", { href: "#practice" }, t("practise_again"))));
    scrollTo(0, document.body.scrollHeight);
  }
}
