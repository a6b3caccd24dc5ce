// The box in a lesson. A text stays a draft until the server has it, and answers only the question it was written for.
import { button, changeDetector, fill, h } from "./parts.js";
import { say, t } from "./words.js";
import { composer, newId } from "./writing.js";

const timesSaid = (view, text) => view.entries.filter(({ kind, content }) => ["learner", "answer"].includes(kind) && content.text === text).length;
export const hasArrived = (view, { text, before }) => timesSaid(view, text) > before;

// `submit` gets each message, which must then be given to `arrived` or to `putBack`.
// Beside its text, the draft holds:
//   question  the number of the question that was open when the text was begun, or 0
//   sending   the messages that are on their way to the server
//   returned  the last message that was put back into the box
export function messageBox(key, limit, { view, isBusy, submit }) {
  const { form, box, label, send, draft, put } = composer(key, limit, take);
  const held = h("div", { class: "held", role: "alert" }), element = h("div", {}, held, form);
  const hasChanged = changeDetector();
  let wasAsking = false;

  function take(text) {
    // A text that is sent again has the same id, so it is stored once.
    const id = draft.returned?.text === text ? draft.returned.id : newId();
    const question = view().question ? draft.question ?? 0 : 0;
    const message = { id, text, question, before: timesSaid(view(), text) };
    draft.sending.push(message);
    draft.returned = null;
    put("");
    submit(message);
  }

  function arrived(message) {
    draft.sending = draft.sending.filter((own) => own !== message);
  }

  function restore(message) {
    if (!draft.sending.includes(message)) return;
    arrived(message);
    draft.question = box.value && draft.question !== message.question ? 0 : message.question;
    draft.returned = message;
    put([message.text, box.value].filter(Boolean).join("\n"));
  }

  function settle(text) {
    put(text);
    draft.question = view().question;
    draw(true);
    box.focus();
  }

  function draw(isShown) {
    const { question, questions_left, step } = view(), isAsking = question > 0;
    const isHeld = isAsking && box.value !== "" && draft.question !== question;
    if (step === "done") put("");
    const wasHidden = element.hidden;
    element.hidden = !isShown;
    // The button that led here has gone, and would leave the keyboard nowhere. A phone's would cover the reply.
    const isLost = document.activeElement === document.body && matchMedia("(pointer: fine)").matches;
    if (isShown && isLost && (wasHidden || isAsking !== wasAsking)) box.focus({ preventScroll: true });
    wasAsking = isAsking;
    if (!hasChanged(question, isHeld)) return;
    form.classList.toggle("final", isAsking);
    fill(label, isAsking ? [t("final_answer"), questions_left > 1 && say("questions_after", questions_left - 1)] : t("your_message"));
    fill(send, t(isAsking ? "submit_answer" : "send"));
    fill(held, isHeld && [h("p", {}, t("held")), h("div", { class: "row" },
      button(t("keep_as_answer"), () => settle(box.value), "plain"), button(t("clear"), () => settle(""), "plain"))]);
  }

  // A new text begins in an empty box, or replaces all of the old.
  function noteBeginning() {
    if (box.selectionEnd - box.selectionStart === box.value.length) draft.question = isBusy() ? 0 : view().question;
  }

  // An input method replaces the word that it is composing at every key, so only its first key can begin a text.
  box.addEventListener("compositionstart", noteBeginning);
  box.addEventListener("beforeinput", ({ isComposing }) => { if (!isComposing) noteBeginning(); });
  box.addEventListener("input", () => draw(true));

  // Those that were on their way when the page was reloaded or drawn again.
  for (const message of (draft.sending ??= []).toReversed()) {
    if (view().help || hasArrived(view(), message)) arrived(message);
    else restore(message);
  }

  return {
    element, draw, arrived,
    putBack: (message) => element.isConnected && restore(message), // Or the next screen does it.
    send: () => form.requestSubmit(),
    hasText: () => box.value !== "",
  };
}
