// Signing in, and which screen the address means.
import { alertBar } from "./alerts.js";
import { session } from "./api.js";
import { callBar } from "./call.js";
import { home } from "./home.js";
import { lesson } from "./lesson.js";
import { button, card, fill, h, problem } from "./parts.js";
import { choosePractice, tutoring } from "./practice.js";
import { learnerRecord, lessonRecord, overview } from "./teacher.js";
import { promptly } from "./waiting.js";
import { language, switchLanguage, t } from "./words.js";

const SCREENS = {
  learner: { "": home, lesson },
  teacher: { "": overview, learner: learnerRecord, record: lessonRecord, practice: choosePractice, tutoring },
};
const ID = /^[0-9a-f]{16}$/;

// Who was signed in at the last screen. Their bar is drawn at once, and stays though the server cannot be reached.
let last = null;
let refused = false;

// A screen draws into its own element, and stops polling once that has left the page.
async function show() {
  document.title = "tutorloop";
  const [name, id] = location.hash.slice(1).split("/");
  if (name === "token") {
    session.token = id;
    return location.replace("#");
  }
  document.documentElement.lang = language();
  const [main, screen] = [document.querySelector("main"), h("div", { class: "screen" })];
  const barFor = (me) => me.role === "teacher" ? alertBar() : callBar(me, name === "lesson" && ID.test(id) ? id : null);
  const before = last?.token === session.token ? last.me : null;
  fill(main, before && barFor(before), screen);
  header(before);
  if (!session.token) return fill(screen, signIn());
  try {
    const token = session.token;
    const me = await promptly("GET", "me").catch((error) => before?.role === "teacher" ? before : Promise.reject(error));
    if (!screen.isConnected) return;
    last = { token, me };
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

function header(me) {
  const signOut = () => { session.token = null; history.replaceState(null, "", "#"); show(); };
  fill(document.querySelector("header"),
    h("a", { href: "#", class: "brand" }, "tutorloop"),
    h("span", { class: "who" }, me?.name),
    button(t("other_language"), () => { switchLanguage(); show(); }, "plain"),
    me && button(t("sign_out"), signOut, "plain"));
}

function signIn() {
  const input = h("input", { id: "token", required: true, autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  const onsubmit = (event) => {
    event.preventDefault();
    session.token = input.value.normalize("NFKC").replace(/[^a-z0-9]/gi, "") || "none";
    refused = false;
    show();
  };
  return card(t("sign_in"), h("form", { onsubmit },
    h("label", { for: "token" }, t("token")), input,
    refused && problem({ code: "bad_token" }), h("button", {}, t("sign_in"))));
}

addEventListener("hashchange", show);
addEventListener("refused", () => { session.token = null; refused = true; show(); });
show();
