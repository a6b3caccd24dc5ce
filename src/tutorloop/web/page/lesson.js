// One lesson: its task, all that was said, and what the learner can do next.
import { api } from "./api.js";
import { startButton } from "./home.js";
import { ANY_LENGTH, bars, button, card, composer, entry, fill, h, help, newId, problem, rich } from "./parts.js";
import { patiently, pause, promptly } from "./waiting.js";
import { t } from "./words.js";

const TALKING = ["dialogue", "replying", "assessment", "marking"];
const SLOW = 10000; // Milliseconds, after which a learner can write at any step that keeps them waiting.

export async function lesson(screen, { id }) {
  const path = `lessons/${id}`;
  let view = await api("GET", path);
  let busy = false, failure = null, requests = 0, began = 0; // Of the request that moves the lesson on.
  let sent = null, unsent = null, asides = 0, isBehind = false, drawn = [], controlsDrawn = "";

  const [top, notice, controls] = [h("div"), h("div", { role: "status" }), h("div")];
  const [entries, kept] = [h("div", { class: "entries", role: "log" }), h("p", { class: "trouble", role: "status" })];
  const { form, box } = composer(ANY_LENGTH, submit);
  fill(screen, top, entries, h("div", { class: "foot" }, notice, kept, form, controls));

  const timesSaid = (text) => view.entries.filter((own) => ["learner", "answer"].includes(own.kind) && own.content.text === text).length;
  const putBack = (text) => { box.value = [text, box.value].filter(Boolean).join("\n"); };

  // Send is never disabled: the server screens every message at once, whether or not the lesson can take it.
  function submit(text) {
    if (sent?.text !== text) sent = { id: newId(), text }; // The same id again, so it is stored once.
    [box.value, unsent] = ["", null];
    busy ? sendMeanwhile(sent) : post("messages", sent);
  }

  async function sendMeanwhile(message) {
    sent = null;
    try {
      view = await patiently("POST", `${path}/messages`, { ...message, meanwhile: true });
    } catch (error) {
      [sent, unsent] = [message, error.code === "not_now" ? "still_busy" : `error.${error.code}`];
      putBack(message.text);
    }
    [asides, isBehind] = [asides + 1, true];
    draw();
  }

  async function post(what, body) {
    const own = ++requests, before = timesSaid(body.text);
    [busy, failure, began, sent] = [true, null, Date.now(), what === "messages" ? null : sent];
    draw();
    const { next, error } = await patiently("POST", `${path}/${what}`, body).then((next) => ({ next }), (error) => ({ error }));
    const latest = next ?? await promptly("GET", path).catch(() => view);
    if (own !== requests) return;
    [view, busy] = [latest, false];
    if (error) failure = { ...error, again: () => act(body.action ?? "retry") };
    if (error && what === "messages" && !view.help && timesSaid(body.text) === before) {
      // A message that may not have arrived goes back into the box.
      [sent, failure.again] = [body, () => form.requestSubmit()];
      putBack(body.text);
      if (error.code === "not_now" && view.working) { // An earlier one is still to be answered.
        unsent = "still_busy";
        return act("retry");
      }
    }
    draw();
  }

  const act = (action) => post("actions", { action });

  function draw() {
    fill(top, view.task && card(t("task"), rich(view.task), bars(view.mastery)));
    // A reply that was under way when the lesson paused is no answer to what the learner has just said.
    const wanted = view.help && drawn.length ? drawn : view.entries.map((own) => JSON.stringify(own));
    const grew = wanted.length > drawn.length;
    wanted.forEach((own, at) => { // Entries that have not changed stay, with their open passages.
      if (own === drawn[at]) return;
      const element = entry(view.entries[at]);
      entries.children[at] ? entries.children[at].replaceWith(element) : entries.append(element);
    });
    while (entries.children.length > wanted.length) entries.lastChild.remove();
    drawn = wanted;

    const doing = view.part ? `part.${view.part}` : `step.${view.working ? view.step : "replying"}`;
    const news = view.help ? "help" : failure ? failure.code : busy ? doing : "";
    const isNews = notice.dataset.news !== news;
    if (isNews) {
      notice.dataset.news = news;
      fill(notice, view.help ? help(view.help)
        : failure ? [problem(failure), failure.retryable && button(t("retry"), () => failure.again())]
        : busy && h("p", { class: "working" }, t(doing), h("span", { class: "later" }, t("still_working"))));
    }
    const isStuck = view.working && (failure || box.value || (busy && Date.now() - began > SLOW));
    form.hidden = Boolean(view.help) || !(TALKING.includes(view.step) || isStuck);
    if (unsent === "still_busy" && !view.working) unsent = null;
    kept.hidden = !unsent || form.hidden;
    if (unsent && kept.dataset.news !== unsent) fill(kept, t(kept.dataset.news = unsent, t("error.failed")));
    if (controlsDrawn !== (controlsDrawn = [view.step, busy, Boolean(view.help)].join())) fill(controls, choices());
    if (grew || (isNews && (view.help || failure))) scrollTo(0, document.body.scrollHeight);
  }

  function choices() {
    if (view.help) return null;
    if (view.step === "done") return card(t(`outcome.${view.result}`), bars(view.mastery), startButton(view.course, t("next_task")));
    return h("div", { class: "row" },
      view.step === "reading" && !busy && button(t("finish_reading"), () => act("finish_reading")),
      ["dialogue", "replying"].includes(view.step) && !busy && button(t("end_dialogue"), () => act("end_dialogue"), "plain"),
      button(t("leave"), () => confirm(t("leave_sure")) && act("leave"), "plain"));
  }

  view.working && !view.help ? act("retry") : draw();
  while (screen.isConnected) {
    await pause(view.help ? 3000 : 700);
    const [own, wasBusy, aside] = [requests, busy, asides];
    const next = screen.isConnected && (busy || view.help || isBehind) && await promptly("GET", path).catch(() => null);
    if (!next || own !== requests || busy !== wasBusy || aside !== asides) continue;
    if (view.help && !next.help) failure = null;
    [view, isBehind] = [next, isBehind && busy]; // Answers to requests that overlap may come in either order.
    view.working && !busy && !view.help && !failure ? act("retry") : draw();
  }
}
