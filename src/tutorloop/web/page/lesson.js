// One lesson: its task, all that was said, and what the learner can do next.
import { entriesOf, entry, scrollOn, worked } from "./entries.js";
import { startButton } from "./home.js";
import { hasArrived, messageBox } from "./message.js";
import { bars, button, card, changeDetector, confirming, dated, fill, h, help, problem, rich, unseen } from "./parts.js";
import { patiently, pause, promptly } from "./waiting.js";
import { t } from "./words.js";
import { toScreen } from "./writing.js";

const TALKING = ["dialogue", "replying", "assessment", "marking"];
const SLOW = 10000; // Milliseconds, after which a learner can write at any step that keeps them waiting.

export async function lesson(screen, { id, me }) {
  const path = `lessons/${id}`;
  let view = await promptly("GET", path);
  if (!screen.isConnected) return; // The draft belongs to the screen that has replaced this one.
  // The latest request that moves the lesson on: when it was sent, and the lesson's `revision` at that moment.
  let request = null, busy = false, failure = null;
  let unsent = null; // The key of the words that say why a message is back in the box.
  let sentMeanwhile = 0; // How many messages that were sent beside such a request have been answered.
  let isBehind = false; // The server may have a newer lesson than `view`.
  let drawn = []; // Each entry on the page, as JSON.
  const [taskChanged, newsChanged, unsentChanged, choicesChanged] = Array.from({ length: 4 }, changeDetector);

  const isRemoved = me.removed_courses.some(({ title }) => title === view.course);
  const [top, notice, controls] = [h("div", { class: "side" }), h("div", { role: "status" }), h("div")];
  const [entries, kept] = [h("div", { class: "entries", role: "log" }), h("p", { class: "trouble", role: "status" })];
  const writing = messageBox(path, me.message_characters, { view: () => view, isBusy: () => busy, submit });
  screen.classList.add("split");
  fill(screen, unseen(view.course, "h1"), top,
    h("div", {}, entries, h("div", { class: "foot" }, notice, kept, writing.element, controls)));

  const bodyOf = ({ id: key, text, question }) => ({ id: key, text: toScreen(text), question });

  // Send is never disabled: the server screens every message at once, whether or not the lesson can take it.
  function submit(message) {
    unsent = null;
    if (busy || message.question !== view.question) sendMeanwhile(message);
    else post("messages", bodyOf(message), message);
  }

  async function sendMeanwhile(message) {
    try {
      view = await patiently("POST", `${path}/messages`, { ...bodyOf(message), meanwhile: true });
      writing.arrived(message);
    } catch (error) {
      unsent = error.code === "not_now" ? "still_busy" : `error.${error.code}`;
      writing.putBack(message);
    }
    [sentMeanwhile, isBehind] = [sentMeanwhile + 1, true];
    draw();
  }

  async function post(what, body, message) {
    const own = { sent: Date.now(), revision: view.revision };
    [request, busy, failure] = [own, true, null];
    draw();
    const { next, error } = await patiently("POST", `${path}/${what}`, body).then((next) => ({ next }), (error) => ({ error }));
    const latest = next ?? await promptly("GET", path).catch(() => view);
    // A message that may not have arrived goes back into the box.
    const isBack = message && error && !latest.help && !hasArrived(latest, message);
    if (isBack) writing.putBack(message);
    else if (message) writing.arrived(message);
    if (own !== request) return;
    if (error && (busy || isBack)) failure = { ...error, again: isBack ? writing.send : () => act(body.action ?? "retry") };
    [view, busy] = [latest, false];
    if (isBack && error.code === "not_now" && view.working) { // An earlier one is still to be answered.
      unsent = "still_busy";
      return act("retry");
    }
    draw();
  }

  const act = (action) => post("actions", { action });

  // Returns the first of those that are new. Entries that have not changed stay, with their open passages.
  function drawEntries() {
    // A reply that was under way when the lesson paused is no answer to what the learner has just said.
    if (view.help && drawn.length) return null;
    const shown = entriesOf(view), wanted = shown.map((own) => JSON.stringify(own));
    wanted.forEach((own, at) => {
      if (own === drawn[at]) return;
      const element = entry(shown[at], t("you"));
      for (const text of element.querySelectorAll(".text")) text.lang = view.language;
      entries.children[at] ? entries.children[at].replaceWith(element) : entries.append(element);
    });
    while (entries.children.length > wanted.length) entries.lastChild.remove();
    const known = drawn.length, lastOwn = shown.findLastIndex(({ kind }) => kind === "learner" || kind === "answer");
    drawn = wanted;
    if (wanted.length <= known) return null;
    return entries.children[Math.min(wanted.length - 1, Math.max(known, lastOwn + 1))];
  }

  function draw() {
    if (!screen.isConnected) return;
    if (taskChanged(view.task, view.problems[view.round], view.mastery, view.result)) fill(top, taskCard(view));
    const first = drawEntries();
    const doing = view.part ? `part.${view.part}` : `step.${view.working ? view.step : "replying"}`;
    const isNews = newsChanged(view.help ? "help" : failure ? failure.code : busy && doing);
    if (isNews) {
      fill(notice, view.help ? help(view.help)
        : failure ? [problem(failure), failure.retryable && button(t("retry"), () => failure.again())]
        : busy && h("p", { class: "working" }, t(doing), h("span", { class: "later" }, t("still_working"))));
    }
    const isStuck = view.working && (failure || writing.hasText() || (busy && Date.now() - request.sent > SLOW));
    const canWrite = !view.help && !isRemoved && Boolean(TALKING.includes(view.step) || isStuck);
    writing.draw(canWrite);
    if (unsent === "still_busy" && !view.working) unsent = null;
    kept.hidden = !unsent || !canWrite;
    if (unsent && unsentChanged(unsent)) fill(kept, t(unsent, t("error.failed")));
    if (choicesChanged(view.step, busy, view.help)) fill(controls, choices());
    if (isNews && (view.help || failure)) scrollOn();
    else if (view.step === "done" && !view.help && (isNews || first)) scrollOn(first && request ? first : controls);
    else if (first) scrollOn(first === entries.firstChild ? screen : first); // A lesson opens at its task.
  }

  function choices() {
    if (view.help) return null;
    if (view.step === "done") {
      return [
        card(t(`outcome.${view.result}`), bars(view.mastery), !isRemoved && startButton(view.course, t("next_task"))),
        view.keys.length > 0 && card(t("right_answers"), h("ul", { class: "keys" }, view.keys.map((key) => h("li", {},
          rich(key.question), worked(key), key.generated && h("p", { class: "quiet" }, t("generated_key"))))))];
    }
    if (isRemoved) return h("p", { class: "quiet" }, t("removed_course"));
    return h("div", { class: "row" },
      view.step === "reading" && !busy && button(t("finish_reading"), () => act("finish_reading")),
      ["dialogue", "replying"].includes(view.step) && !busy && button(t("end_dialogue"), () => act("end_dialogue"), "plain"),
      confirming(t("leave"), t("leave_sure"), () => act("leave")));
  }

  // The server takes the tutor's steps only while a request waits for them.
  function goOn() {
    if (view.working && !view.help && !isRemoved && !busy && !failure) act("retry");
    else draw();
  }

  async function catchUp() {
    const before = [request, busy, sentMeanwhile], next = await promptly("GET", path).catch(() => null);
    // Answers to requests that overlap may come in either order, so this one may be the older.
    if (!next || [request, busy, sentMeanwhile].some((now, at) => now !== before[at])) return;
    if (view.help && !next.help) failure = null;
    // The network may have lost the answer to a request that the server has finished.
    if (busy && !next.working && next.revision !== request.revision) busy = false;
    [view, isBehind] = [next, isBehind && busy];
    goOn();
  }

  const cameBack = () => { isBehind = true; }; // The learner may have gone on in another tab.
  addEventListener("focus", cameBack);
  goOn();
  while (screen.isConnected) {
    await pause(view.help ? 3000 : 700);
    if (screen.isConnected && (busy || view.help || isBehind)) await catchUp();
  }
  removeEventListener("focus", cameBack);
}

// It shows the problem that answers are marked against, which a second dialogue may have changed.
function taskCard({ task, problems, round, mastery, course, begun, step }) {
  const other = step !== "done" && problems[round];
  return task && h("section", { class: "card task" },
    h("p", { class: "quiet" }, course, " · ", dated(begun)),
    h("h2", {}, t(other ? "now_on" : "task")),
    rich(other || task),
    other && h("details", {}, h("summary", {}, t("first_task")), rich(task)),
    bars(mastery));
}
