// Alerts, for teachers: the bar at the top of every screen, and the cards.
import { session } from "./api.js";
import { button, changeDetector, fill, h, problem, when } from "./parts.js";
import { pause, promptly } from "./waiting.js";
import { say, t } from "./words.js";

// What the server last said. It outlives a screen, and a request that fails takes nothing from it.
let known = {};

const isOpen = (alert) => !alert.resolved_by;
const isUrgent = (alert) => isOpen(alert) && (alert.pauses || alert.kind === "call");
const urgentFirst = (alerts) => alerts.toSorted((one, other) => isUrgent(other) - isUrgent(one));

async function refresh() {
  const own = known, number = ++own.asked;
  const now = await promptly("GET", "teacher/alerts").catch(() => null);
  if (number < own.answered) return;
  Object.assign(own, now, { answered: number, isStale: !now });
  for (const [element, draw] of own.watchers) element.isConnected ? draw() : own.watchers.delete(element);
}

export function alertBar(isHome) {
  if (known.token !== session.token) {
    known = { token: session.token, alerts: null, names: {}, asked: 0, answered: 0, watchers: new Map() };
  }
  const bar = h("aside", { class: "bar", role: "status" }), hasChanged = changeDetector();

  function draw() {
    const open = urgentFirst(known.alerts ?? []).filter(isOpen);
    const names = [...new Set(open.map((alert) => known.names[alert.learner]))].join(t("comma"));
    const failure = open.find((alert) => alert.webhook_failure)?.webhook_failure;
    const news = open.length ? `⚠ ${t("open_alerts")}${open.length} · ${names}` : known.alerts && !known.isStale ? t("no_alerts") : "";
    document.title = open.length ? "⚠ tutorloop" : "tutorloop";
    if (!hasChanged(news, failure, known.isStale)) return;
    bar.classList.toggle("raised", open.length > 0 || Boolean(known.isStale));
    fill(bar,
      h("div", { class: "line" },
        !isHome && !open.length && h("a", { href: "#" }, `← ${t("overview")}`), // The other link leads there too.
        h("span", { class: "news" }, news),
        open.length > 0 && h("a", { href: "#", onclick: reveal }, t("see_alerts"))),
      known.isStale && h("p", { class: "trouble" }, t("alerts_stale")),
      failure && h("p", { class: "trouble" }, say("webhook_failing", failure)));
  }

  async function watch() {
    do await refresh(); while (await pause(3000), bar.isConnected);
  }

  known.watchers.set(bar, draw);
  draw();
  watch();
  return bar;
}

// On the class's screen, the link leads to the first card that is open.
function reveal(event) {
  const first = location.hash.length <= 1 && document.querySelector(".alert.help");
  if (!first) return;
  event.preventDefault();
  first.scrollIntoView({ block: "center" });
}

// Two elements, for the open alerts and the resolved ones. They stay up to date as long as `screen` is shown.
// A card keeps its place and its height when it is resolved, so another's button never slides under the pointer.
export function alertCards(screen, { belongs = () => true, alerts = [], name } = {}) {
  const [open, resolved] = [h("div"), h("div")], cards = new Map();
  const heading = h("h3", { hidden: true }, t("resolved_alerts"));

  function put(alert, isListed) {
    let card = cards.get(alert.id);
    if (card && alert.history.length < card.alert.history.length) return;
    if (!card) {
      cards.set(alert.id, card = { element: h("section") });
      isOpen(alert) ? open.append(card.element) : resolved.prepend(card.element);
      heading.hidden = !resolved.children.length;
    }
    const isSame = JSON.stringify(alert) === JSON.stringify(card.alert);
    Object.assign(card, { alert, isListed });
    if (!isSame) drawCard(card.element, alert, name ?? known.names[alert.learner]);
  }

  function draw() {
    const listed = urgentFirst(known.alerts ?? []), ids = new Set(listed.map(({ id }) => id));
    for (const alert of listed) if (cards.has(alert.id) || belongs(alert)) put(alert, true);
    for (const [id, { alert, element, isListed }] of cards) {
      if (isListed && isOpen(alert) && !ids.has(id)) { // Its learner was erased.
        element.remove();
        cards.delete(id);
      }
    }
  }

  for (const alert of urgentFirst(alerts)) put(alert, false);
  known.watchers.set(screen, draw);
  draw();
  return [open, h("div", {}, heading, resolved)];
}

function drawCard(element, alert, name) {
  const outcome = h("div");
  const changing = (label, action, kind) => button(label, async ({ currentTarget, detail }) => {
    if (detail > 1) return; // The second half of a double click was aimed at whatever was here before.
    currentTarget.disabled = true;
    fill(outcome);
    await promptly("POST", `teacher/alerts/${alert.id}/${action}`).catch((error) => fill(outcome, problem(error)));
    await refresh();
    currentTarget.disabled = false;
  }, kind);
  const step = ({ action, by, time }) => h("li", {}, t(`${action}_by`), by, time && ` · ${when(time)}`);

  element.style.minHeight = `${element.offsetHeight}px`;
  element.className = `card alert ${isOpen(alert) ? "help" : ""}`;
  fill(element,
    h("div", { class: "line" },
      h("h2", {}, `${name}${t("colon")}${t(`term.${alert.kind}`, alert.kind)}`),
      !isOpen(alert) && changing(t("reopen"), "reopen", "plain")),
    h("p", { class: "row quiet" }, when(alert.time),
      isOpen(alert) && h("span", { class: `badge ${alert.pauses ? "urgent" : ""}` }, t(alert.pauses ? "alert_pauses" : "alert_goes_on")),
      alert.lesson && h("a", { href: `#record/${alert.lesson}` }, t("see_lesson"))),
    alert.text && h("blockquote", { class: "text" }, alert.text),
    isOpen(alert) && changing(t(alert.pauses ? "resolve" : "resolve_only"), "resolve"),
    outcome,
    alert.history.length > 0 && h("ul", { class: "history" }, alert.history.map(step)),
    alert.webhook_failure && h("p", { class: "trouble" }, say("webhook_missed", alert.webhook_failure)));
}
