// A teacher's practice on the simulated student: choosing, tutoring, and the debrief.
import { entry, scrollOn, worked } from "./entries.js";
import { badge, button, card, dated, fill, h, problem, rich, unseen } from "./parts.js";
import { patiently, pause, promptly } from "./waiting.js";
import { language, say, t } from "./words.js";
import { composer, newId } from "./writing.js";

const PATH = "teacher/practice";
const working = (what) => h("p", { class: "working" }, t(what));

export async function choosePractice(screen) {
  let menu = await promptly("GET", `${PATH}/menu`);
  const level = h("select", { id: "level" }, ["weak", "average", "strong"].map((value) => h("option", { value }, t(`level.${value}`))));
  const search = h("input", { id: "search", type: "search", autocomplete: "off", oninput: find });
  const [offers, notice, start] = [h("fieldset", { class: "offers" }), h("div", { role: "status" }), h("button", {}, t("begin"))];
  search.onkeydown = (event) => event.key !== "Enter"; // It would begin whichever problem is chosen.

  async function find() {
    const words = search.value;
    await pause(200);
    if (words !== search.value) return;
    const found = await promptly("GET", `${PATH}/menu?${new URLSearchParams({ search: words })}`).catch((error) => void fill(notice, problem(error)));
    if (!found || words !== search.value) return;
    menu = found;
    drawOffers();
  }

  function drawOffers() {
    fill(offers, unseen(t("problem"), "legend"),
      menu.problems.map(({ course, content }, value) => h("label", {},
        h("input", { type: "radio", name: "offer", value, checked: value === 0 }),
        h("div", {}, rich(content), h("span", { class: "quiet" }, course)))),
      !menu.matches && h("p", {}, t("no_match")),
      menu.matches > menu.problems.length && h("p", { class: "quiet" }, say("more_problems", menu.matches)));
    start.disabled = !menu.matches;
  }

  const onsubmit = (event) => {
    event.preventDefault();
    const { course, task } = menu.problems[offers.querySelector(":checked").value];
    start.disabled = true;
    fill(notice, working("student_thinks"));
    patiently("POST", PATH, { course, task, level: level.value }).then(
      ({ id }) => { if (screen.isConnected) location.hash = `tutoring/${id}`; },
      (error) => { start.disabled = false; fill(notice, problem(error)); });
  };
  drawOffers();
  fill(screen, h("h1", {}, t("practice")),
    card(null, !menu.matches ? h("p", {}, t("no_problems")) : [h("p", {}, t("practice_about")), h("form", { onsubmit },
      h("label", { for: "level" }, t("level")), level, h("label", { for: "search" }, t("find_problem")), search, offers, start, notice)]),
    menu.sessions.length > 0 && card(t("earlier_practice"), h("ul", { class: "list" }, menu.sessions.map((own) => h("li", {},
      h("div", {}, h("a", { href: `#tutoring/${own.id}` }, rich(own.problem)),
        h("span", { class: "quiet" }, own.begun && [dated(own.begun), " · "], t(`level.${own.level}`), " · ", say("your_turns", own.turns))),
      own.debriefed ? badge(t("debriefed"), "passed") : badge(t("result.null")))))));
}

export async function tutoring(screen, { id }) {
  let view = await promptly("GET", `${PATH}/${id}`);
  if (!screen.isConnected) return; // The draft belongs to the screen that has replaced this one.
  const [said, notice, foot] = [h("div", { class: "entries", role: "log" }), h("div", { role: "status" }), h("div", { class: "foot" })];
  const { form, box, send, draft, put } = composer(`tutoring/${id}`, view.message_characters, teach);
  const end = button(t("see_debrief"), () => post("debrief", "step.summing_up"), "plain");
  screen.classList.add("split");
  fill(screen, unseen(t("practice"), "h1"),
    h("div", { class: "side" }, card([t("problem"), badge(t(`level.${view.level}`))],
      view.description && rich(view.description), rich(view.problem),
      h("details", { class: "reference" }, h("summary", {}, t("show_key")), worked(view.key)))),
    h("div", {},
      view.reading.length > 0 && h("div", { class: "entries" }, entry({ kind: "reading", passages: view.reading })),
      said, notice, form, foot));
  draw();
  if (draft.isOnItsWay) teach(draft.sent.text); // The page was reloaded or drawn again before the student replied.

  // A text that is sent again has the same id, so it is stored once.
  async function teach(text) {
    if (draft.sent?.text !== text) draft.sent = { id: newId(), text };
    draft.isOnItsWay = true;
    const isTaken = await post("messages", "student_thinks", draft.sent);
    if (!screen.isConnected) return;
    draft.isOnItsWay = false;
    if (!isTaken) return;
    draft.sent = null;
    put("");
  }

  async function post(what, doing, body) {
    send.disabled = end.disabled = box.readOnly = true;
    fill(notice, working(doing));
    const error = await patiently("POST", `${PATH}/${id}/${what}`, body).then((next) => { view = next; }, (own) => own);
    send.disabled = end.disabled = box.readOnly = false;
    fill(notice, error && problem(error));
    if (!error && screen.isConnected) draw();
    return !error;
  }

  function draw() {
    const worded = view.worded[language()];
    const turns = view.entries.map(({ kind, content }, at) => h("div", { class: `entry ${kind === "tutor" ? "learner" : "peer"}` },
      h("b", {}, t(kind === "tutor" ? "you" : "student")), rich(content),
      kind === "tutor" && worded && h("ul", { class: "notes" }, worded.notes[(at - 1) / 2].map((note) => h("li", {}, note)))));
    worded ? fill(said, turns) : said.append(...turns.slice(said.children.length)); // A screen reader says what is added.
    form.hidden = view.finished;
    fill(foot, !worded ? end : card(t("debrief"),
      h("dl", {}, Object.entries(worded.html).map(([name, html]) => [h("dt", {}, name), h("dd", {}, rich({ html }))])),
      h("a", { href: "#practice" }, t("practise_again"))));
    scrollOn(worded ? foot : turns.length > 1 ? said.lastChild : screen);
  }
}
