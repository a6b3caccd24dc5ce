// A teacher's screens: the class, one learner, and one lesson with its plans.
import { alertCards } from "./alerts.js";
import { api } from "./api.js";
import { bars, button, card, entry, fill, h, lessonList, problem, rich, when } from "./parts.js";
import { pause, promptly } from "./waiting.js";
import { t } from "./words.js";

const term = (value) => value && t(`term.${value}`, value);

function facts(rows) {
  const given = Object.entries(rows).filter(([, value]) => value?.length);
  return h("dl", {}, given.map(([name, value]) => [
    h("dt", {}, t(name)),
    h("dd", {}, Array.isArray(value) ? h("ul", {}, value.map((own) => h("li", {}, own))) : value)]));
}

function changing(label, change, again, kind) {
  const holder = h("span", {}, button(label, () => change().then(again, (error) => holder.append(problem(error))), kind));
  return holder;
}

export async function overview(screen) {
  const [open, resolved] = alertCards(screen), rest = h("div");
  let drawn;
  fill(screen, open, rest, resolved);
  while (screen.isConnected) {
    const { alerts, error, ...now } = await promptly("GET", "teacher").catch((error) => ({ error }));
    if (error && !drawn) fill(rest, problem(error)); // What was drawn stays, and the bar says that it is old.
    if (!error && drawn !== (drawn = JSON.stringify(now))) fill(rest, theClass(now));
    await pause(5000);
  }
}

function theClass({ learners, model, problem: trouble, failures }) {
  const classes = [...new Set(learners.map((learner) => learner.class_name))].sort(new Intl.Collator([], { numeric: true }).compare);
  const row = ({ id, name, consent }) => h("li", {},
    h("a", { href: `#learner/${id}` }, name), h("span", { class: "badge" }, t(consent ? "consent" : "no_consent")));
  return [
    card(t("learners"), classes.map((name) => [
      name && h("h3", {}, name),
      h("ul", { class: "list" }, learners.filter((learner) => learner.class_name === name).map(row))])),
    card(t("practice"), h("a", { href: "#practice" }, t("practice_link"))),
    card(null, facts({
      model, trouble, failures: Object.entries(failures).map(([code, count]) => `${count} × ${t(`error.${code}`)}`),
    })),
  ];
}

export async function learnerRecord(screen, { id }) {
  const { learner, courses, alerts } = await api("GET", `teacher/learners/${id}`);
  const abilities = (profile) => Object.entries(profile.abilities).map(([name, value]) => (
    { concept: name.replace(/^[a-z_]+/, term), value }));
  fill(screen,
    card(learner.name, facts({ "their.goals": learner.goals, "their.interests": learner.interests })),
    alertCards(screen, { alerts, name: learner.name, belongs: (alert) => alert.learner === learner.id }),
    courses.filter(({ profile }) => profile).map(({ title, mastery, profile, lessons }) => card(title,
      h("h3", {}, t("mastery")), bars(mastery),
      abilities(profile).length > 0 && [h("h3", {}, t("abilities")), bars(abilities(profile))],
      facts({ cognitive_style: term(profile.cognitive_style) }),
      h("h3", {}, t("lessons")), lessonList(lessons, "record"))));
}

export async function lessonRecord(screen, { id, again }) {
  const { learner, view, state, flags, alerts } = await api("GET", `teacher/lessons/${id}`);
  const analysis = state.study?.analysis;
  const rated = (evaluation) => evaluation && `${evaluation.rating}/5 · ${evaluation.advice}`;

  function flagForm(number) {
    const path = `teacher/lessons/${id}/rounds/${number}/flag`;
    if (number in flags) {
      return h("div", { class: "row" }, h("span", { class: "badge not_passed" }, t("flagged")), flags[number],
        changing(t("unflag"), () => api("DELETE", path), again, "plain"));
    }
    const note = h("input", { maxlength: 500, placeholder: t("note"), "aria-label": t("note") });
    return [
      h("div", { class: "row" }, note, changing(t("flag"), () => api("PUT", path, { note: note.value }), again)),
      !learner.consent && h("p", { class: "quiet" }, t("not_exported")),
    ];
  }

  const round = ({ plan, dialogue, questions, learner_status, decision }, at) => [
    card(`${t("plan")} ${at + 1}`, facts({
      learner_status, form: term(plan.form), objectives: plan.objectives, resources: plan.resources,
      teaching_mode: term(plan.design.teaching_mode), path: plan.design.path, means: plan.design.means,
      assessment: plan.design.assessment,
      keys: questions.map(({ problem: own, generated }) => `${own.question} → ${own.answer}${generated ? t("generated") : ""}`),
      dialogue_mode: dialogue && `${term(dialogue.plan.dialogue_mode)} · ${dialogue.plan.variant}`,
      dialogue_path: dialogue?.plan.path,
    })),
    h("div", { class: "entries" }, view.entries.filter((own) => own.round === at + 1).map(entry)),
    dialogue && card(null, facts({
      ending: term(dialogue.revealed ? "revealed" : dialogue.ending), summary: dialogue.summary,
      withheld: Object.entries(dialogue.withheld).map(([fault, count]) => `${count} × ${term(fault)}`),
      "evaluation.inner": rated(dialogue.evaluation), decision: term(decision),
    }), flagForm(at + 1)),
  ];

  fill(screen,
    h("p", {}, h("a", { href: `#learner/${learner.id}` }, `← ${learner.name}`)),
    alertCards(screen, { alerts, name: learner.name, belongs: (alert) => alert.learner === learner.id && !alert.resolved_by }),
    card(t("task"), view.task && rich(view.task), facts({
      time: when(view.time), model: state.model_version, need: state.need, reference: state.task?.answer,
      domain: term(state.study?.domain),
      errors: analysis?.errors.map(({ error, correction }) => `${error} → ${correction}`),
      obstacles: analysis?.obstacles.map(({ obstacle, remedy }) => `${obstacle} → ${remedy}`),
    })),
    state.rounds.map(round),
    card(t(`result.${state.result}`), bars(view.mastery),
      facts(Object.fromEntries(state.evaluations.map((own) => [`evaluation.${own.loop}`, rated(own)])))));
}
