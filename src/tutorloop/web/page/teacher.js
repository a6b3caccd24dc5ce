// A teacher's screens of one learner, and of one lesson with its plans.
import { alertCards } from "./alerts.js";
import { entriesOf, entry } from "./entries.js";
import { badge, bars, card, facts, fill, h, lessonList, rich, when } from "./parts.js";
import { betterReplies, flags } from "./review.js";
import { promptly } from "./waiting.js";
import { t } from "./words.js";

const term = (value) => value && t(`term.${value}`, value);
const folded = (title, ...children) => h("details", { class: "card" }, h("summary", {}, title), children);

export async function learnerRecord(screen, { id }) {
  const { learner, courses, flagged, alerts } = await promptly("GET", `teacher/learners/${id}`);
  const taken = courses.filter(({ profile }) => profile);
  const abilities = (profile) => Object.entries(profile.abilities).map(([name, value]) => (
    { concept: name.replace(/^[a-z_]+/, term), value }));
  fill(screen,
    h("h1", {}, learner.name),
    h("p", { class: "row" }, [learner.class_name, learner.school_id, t(learner.consent ? "consent" : "no_consent")].map((own) => own && badge(own))),
    alertCards(screen, { alerts, name: learner.name, belongs: (alert) => alert.learner === learner.id }),
    (learner.goals || learner.interests) && card(null, facts({ "their.goals": learner.goals, "their.interests": learner.interests })),
    !taken.length && card(null, h("p", {}, t("no_lessons"))),
    taken.map(({ title, removed, mastery, profile, lessons }) => card([title, removed && badge(t("removed"))],
      h("h3", {}, t("mastery")), bars(mastery),
      h("h3", {}, t("lessons")), lessonList(lessons, "record", flagged),
      abilities(profile).length > 0 && [h("h3", {}, t("abilities")), bars(abilities(profile))],
      facts({ cognitive_style: term(profile.cognitive_style) }))));
}

export async function lessonRecord(screen, { id }) {
  const record = await promptly("GET", `teacher/lessons/${id}`), { learner, view, state, html, alerts } = record;
  const analysis = state.study?.analysis;
  const prose = (text) => text && (Object.hasOwn(html, text) ? rich({ html: html[text] }) : text);
  const joined = (...parts) => h("div", { class: "joined" }, parts);
  const pair = (from, to, remark) => joined(prose(from), " → ", prose(to), remark);
  const rated = (evaluation) => evaluation && joined(`${evaluation.rating}/5 · `, prose(evaluation.advice));

  const round = ({ plan, dialogue, questions, learner_status, decision }, at) => [
    h("h2", {}, `${t("dialogue")} ${at + 1}`),
    record.left_out[at + 1] && record.left_out[at + 1] !== "silent"
      && h("p", { class: "quiet" }, t("dialogue_not_exported"), t(`left_out.${record.left_out[at + 1]}`)),
    folded(t("plan"), facts({
      learner_status: prose(learner_status), form: term(plan.form), objectives: plan.objectives.map(prose), resources: plan.resources?.map(prose),
      teaching_mode: term(plan.design.teaching_mode), path: plan.design.path.map(prose), means: plan.design.means.map(prose),
      assessment: prose(plan.design.assessment),
      dialogue_mode: dialogue && joined(`${term(dialogue.plan.dialogue_mode)} · `, prose(dialogue.plan.variant)),
      dialogue_path: dialogue?.plan.path.map(prose),
    })),
    h("div", { class: "entries" }, entriesOf(view).filter((own) => own.round === at + 1).map((own) => [
      entry(own, learner.name), own.kind === "tutor" && betterReplies(record, own)])),
    card(null, facts({
      keys: questions.map(({ problem, generated }) => pair(problem.question, problem.answer, generated && t("generated"))),
      ending: dialogue && term(dialogue.revealed ? "revealed" : dialogue.ending), summary: prose(dialogue?.summary),
      withheld: Object.entries(dialogue?.withheld ?? {}).map(([fault, count]) => `${count} × ${term(fault)}`),
      "evaluation.inner": rated(dialogue?.evaluation), decision: term(decision),
    }), dialogue && flags(record, at + 1)),
  ];

  screen.classList.add("split");
  fill(screen,
    h("div", { class: "side" },
      h("h1", {}, h("a", { href: `#learner/${learner.id}` }, learner.name)),
      card([t("task"), badge(t(`result.${state.result}`), state.result ?? "")], view.task && rich(view.task), facts({
        reference: prose(state.task?.answer), course: view.course, begun: when(view.begun), time: when(view.time),
      }), bars(view.mastery))),
    h("div", {},
      alertCards(screen, { alerts, name: learner.name, belongs: (alert) => alert.learner === learner.id && !alert.resolved_by }),
      state.rounds.map(round),
      folded(t("analysis"), facts({
        model: state.model_version, need: prose(state.need), domain: term(state.study?.domain),
        errors: analysis?.errors.map(({ error, correction }) => pair(error, correction)),
        obstacles: analysis?.obstacles.map(({ obstacle, remedy }) => pair(obstacle, remedy)),
        ...Object.fromEntries(state.evaluations.map((own) => [`evaluation.${own.loop}`, rated(own)])),
      }))));
}
