// One lesson: its task, all that was said, and what the learner can do next.
import { api } from "./api.js";
import { startButton } from "./home.js";
import { bars, button, card, composer, entry, fill, h, help, newId, problem, rich } from "./parts.js";
import { t } from "./words.js";

export async function lesson(screen, { me, id }) {
  const path = `lessons/${id}`;
  let view = await api("GET", path);
  let busy = false, failure = null, sent = null, requests = 0, drawn = [], controlsDrawn = "";

  const [top, notice, controls] = [h("div"), h("div", { role: "status" }), h("div")];
  const entries = h("div", { class: "entries", role: "log" });
  const { form, box, send } = composer(me.message_characters, submit);
  fill(screen, top, entries, h("div", { class: "foot" }, notice, form, controls));

  function submit(text) {
    if (sent?.text !== text) sent = { id: newId(), text }; // The same id again, so it is stored once.
    box.value = "";
    post("messages", sent);
  }

  async function post(what, body) {
    const own = ++requests;
    [busy, failure] = [true, null];
    draw();
    const outcome = await api("POST", `${path}/${what}`, body).then((next) => ({ next }), (error) => ({ error }));
    const next = outcome.next ?? await api("GET", path).catch(() => view);
    if (own !== requests) return;
    [view, busy] = [next, false];
    if (outcome.error) failure = { ...outcome.error, again: () => post(what, body) };
    if (what === "messages") {
      // A message that may not have arrived goes back into the box.
      if (failure?.code === "not_now" && view.working) { // An earlier one is still to be answered.
        box.value ||= body.text;
        return act("retry");
      }
      if (!outcome.error || view.working) sent = null;
      else if (!view.help) [box.value, failure.again] = [box.value || body.text, () => form.requestSubmit()];
    }
    draw();
  }

  const act = (action) => post("actions", { action });

  function draw() {
    fill(top, view.task && card(t("task"), rich(view.task), bars(view.mastery)));
    const wanted = view.entries.map((own) => JSON.stringify(own)), grew = wanted.length > drawn.length;
    wanted.forEach((own, at) => { // Entries that have not changed stay, with their open passages.
      if (own === drawn[at]) return;
      const element = entry(view.entries[at]);
      entries.children[at] ? entries.children[at].replaceWith(element) : entries.append(element);
    });
    while (entries.children.length > wanted.length) entries.lastChild.remove();
    drawn = wanted;

    const doing = view.part ? `part.${view.part}` : `step.${view.working ? view.step : "replying"}`;
    const news = view.help ? "help" : failure ? failure.code : busy ? doing : "";
    if (notice.dataset.news !== news) {
      notice.dataset.news = news;
      fill(notice, view.help ? help(view.help)
        : failure ? [problem(failure), failure.retryable && button(t("retry"), () => failure.again())]
        : busy && h("p", { class: "working" }, t(doing), h("span", { class: "later" }, t("still_working"))));
    }
    form.hidden = Boolean(view.help) || !["dialogue", "replying", "assessment", "marking"].includes(view.step);
    send.disabled = busy || view.step === "marking";
    if (controlsDrawn !== (controlsDrawn = [view.step, busy, Boolean(view.help)].join())) fill(controls, choices());
    if (grew || view.help) scrollTo(0, document.body.scrollHeight);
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
    await new Promise((resolve) => setTimeout(resolve, view.help ? 3000 : 700));
    const [own, wasBusy] = [requests, busy];
    const next = screen.isConnected && (busy || view.help) && await api("GET", path).catch(() => null);
    if (!next || own !== requests || busy !== wasBusy) continue;
    if (view.help && !next.help) failure = null;
    view = next;
    view.working && !busy && !view.help ? act("retry") : draw();
  }
}
