// Boxes to write in. They keep their drafts, and never cut a text short.
import { draftOf } from "./drafts.js";
import { fill, h } from "./parts.js";
import { say, t } from "./words.js";

let boxes = 0;

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

// Half of an emoji, or a control character, would have the whole request refused unread.
// \v and \f are line breaks in text from a slide or a PDF. Without them, two numbers would run together.
export const typed = (box) => box.value.toWellFormed().replace(/[\v\f]/g, "\n").replace(/[\x00-\x08\x0d-\x1f]/g, "").trim();

// A learner's text is sent though it is too long, so that it is screened for distress. Two texts of this length
// fit in a request. The length is over every limit, so a text that is cut here is refused, and stays whole in its box.
export const toScreen = (text) => text.slice(0, 20000).toWellFormed();

// `count` shows the length as it nears `limit`. `put` replaces the text, and `done` ends the draft.
export function drafted(box, key, limit, saved = "") {
  const draft = draftOf(key), count = h("p", { class: "count", id: `count-${++boxes}`, role: "status" });
  const length = () => [...typed(box)].length;

  function measure() {
    const over = length() - limit;
    box.setAttribute("aria-invalid", over > 0);
    count.classList.toggle("trouble", over > 0);
    fill(count, over > 0 ? say("over_limit", over, limit) : over > -limit / 10 && `${length()} / ${limit}`);
  }

  function put(text) {
    box.value = draft.text = text;
    measure();
  }

  box.value = draft.text ?? saved;
  box.setAttribute("aria-describedby", count.id);
  box.addEventListener("input", () => {
    draft.text = box.value;
    measure();
  });
  measure();
  return { box, draft, count, put, done: () => delete draft.text, fits: () => length() <= limit };
}

// Returns the result of `request`, and ends the fields' drafts if it succeeds.
// They take no more text meanwhile, since that would be dropped with them.
export async function saving(fields, request) {
  for (const { box } of fields) box.readOnly = true;
  try {
    const result = await request();
    for (const field of fields) field.done();
    return result;
  } finally {
    for (const { box } of fields) box.readOnly = false;
  }
}

// `take` gets the text, unless there is none or `send` is disabled.
export function composer(key, limit, take) {
  const writing = drafted(h("textarea", { id: "message", rows: 2, enterkeyhint: "send" }), key, limit), { box, count } = writing;
  const [label, send] = [h("label", { for: box.id }, t("your_message")), h("button", {}, t("send"))];
  const onsubmit = (event) => {
    event.preventDefault();
    if (!send.disabled && typed(box)) take(typed(box));
  };
  box.onkeydown = (event) => { // With a Chinese input method, Enter may only be choosing a word.
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) onsubmit(event);
  };
  return { ...writing, label, send, form: h("form", { class: "composer", onsubmit }, label, box, send, count) };
}
