// Which screen the address means.
import { alertBar } from "./alerts.js";
import { session } from "./api.js";
import { callBar } from "./call.js";
import { overview } from "./class.js";
import { claimDrafts } from "./drafts.js";
import { home } from "./home.js";
import { lesson } from "./lesson.js";
import { button, card, fill, h, problem } from "./parts.js";
import { choosePractice, tutoring } from "./practice.js";
import { settleSignIn, signInForm, signOut } from "./signin.js";
import { learnerRecord, lessonRecord } from "./teacher.js";
import { promptly } from "./waiting.js";
import { language, switchLanguage, t } from "./words.js";

const SCREENS = {
  learner: { "": home, lesson },
  teacher: { "": overview, learner: learnerRecord, record: lessonRecord, practice: choosePractice, tutoring },
};
const ID = /^[0-9a-f]{16}$/;

// Who was signed in at the last screen. Their bar is drawn at once, and stays though the server cannot be reached.
let last = null;

// A screen draws into its own element, and stops polling once that has left the page.
async function show(event) {
  await settleSignIn();
  document.title = "tutorloop";
  const [name, id] = location.hash.slice(1).split("/");
  document.documentElement.lang = language();
  const [main, screen] = [document.querySelector("main"), h("div", { class: "screen", tabindex: -1 })];
  const barFor = (me) => me.role === "teacher" ? alertBar(!name) : callBar(me, name === "lesson" && ID.test(id) ? id : null, !name);
  const before = last?.token === session.token ? last.me : null;
  fill(main, before && barFor(before), screen);
  header(before);
  if (event?.type === "hashchange") { // As on a new page, for the keyboard and for screen readers.
    screen.focus();
    scrollTo(0, 0);
  }
  if (!session.token) return fill(screen, signInForm());
  try {
    const token = session.token;
    const me = before?.role === "teacher" ? before : await promptly("GET", "me"); // Only a learner's `me` changes.
    if (!screen.isConnected) return;
    last = { token, me };
    claimDrafts(me.id);
    if (!before) {
      main.prepend(barFor(me));
      header(me);
    }
    const screens = SCREENS[me.role];
    await screens[Object.hasOwn(screens, name) ? name : ""](screen, { me, id: encodeURIComponent(id), again: show });
  } catch (error) {
    if (!error.code) throw error;
    fill(screen, card(null, problem(error), button(t("retry"), show)));
  }
}

function translate() {
  switchLanguage();
  show();
}

function header(me) {
  const focused = document.activeElement.id;
  fill(document.querySelector("header"),
    h("a", { href: "#", class: "brand" }, "tutorloop"),
    h("span", { class: "who" }, me?.name),
    h("button", { type: "button", id: "language", class: "plain", lang: language() === "en" ? "zh" : "en", onclick: translate }, t("other_language")),
    me && button(t("sign_out"), signOut, "plain"));
  if (focused === "language") document.getElementById(focused).focus();
}

addEventListener("hashchange", show);
addEventListener("sign-in", show);
show();
