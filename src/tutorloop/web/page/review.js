// What a teacher adds to a dialogue: a flag with a note, and a better reply. Each says whether it will be exported.
import { draftOf } from "./drafts.js";
import { badge, button, confirming, dated, fill, h, problem, rich } from "./parts.js";
import { promptly } from "./waiting.js";
import { t } from "./words.js";
import { drafted, saving, typed } from "./writing.js";

const signed = ({ teacher, time }) => [teacher ?? t("some_teacher"), time && [" · ", dated(time)]];
const fate = (reason) => h("p", { class: reason ? "trouble" : "quiet" }, reason ? t("not_exported") + t(`left_out.${reason}`) : t("will_export"));

// An element that `draw` fills from the lesson's record. It is drawn again after each change that it makes.
function section(record, kind, draw) {
  const element = h("div", { class: kind, tabindex: -1 }), outcome = h("div");

  function show() {
    fill(outcome);
    fill(element, draw({ change, show }), outcome);
  }

  async function change(method, path, body, field) {
    if (field && !field.fits()) return fill(outcome, problem({ code: "too_long" }));
    const lesson = `teacher/lessons/${record.view.id}`;
    fill(outcome, h("p", { class: "working" }, t("saving")));
    try {
      const { reviews, left_out } = await saving(field ? [field] : [], async () => {
        await promptly(method, `${lesson}/${path}`, body);
        return promptly("GET", lesson);
      });
      Object.assign(record, { reviews, left_out });
    } catch (error) {
      return fill(outcome, problem(error));
    }
    show();
    element.focus({ preventScroll: true });
  }

  show();
  return element;
}

export function flags(record, round) {
  const path = `rounds/${round}/flag`;
  return section(record, "flags", ({ change }) => {
    const given = record.reviews.filter((own) => own.round === round && own.turn === null), mine = given.find(({ own }) => own);
    const box = h("input", { placeholder: t("note"), "aria-label": t("note"), autocomplete: "off" });
    const field = drafted(box, `${record.view.id}/${path}`, record.note_characters, mine?.content.text);
    const onsubmit = (event) => {
      event.preventDefault();
      change("PUT", path, { note: typed(box) }, field);
    };
    const reason = record.left_out[round];
    return [
      given.map((flag) => h("div", { class: "review" },
        h("div", { class: "line" }, h("span", { class: "quiet" }, badge(t("flagged"), "flag"), " ", signed(flag)),
          (flag.own || (!mine && !flag.teacher)) && button(t("unflag"), () => change("DELETE", path), "plain")),
        rich(flag.content),
        flag.has_sign && !reason ? h("p", { class: "trouble" }, t("note_not_exported")) : fate(reason))),
      h("form", { class: "row", onsubmit }, box, h("button", { class: mine && "plain" }, t(mine ? "save_note" : "flag"))),
      field.count];
  });
}

// Below one reply of the tutor's. The form is open as long as it has a draft.
export function betterReplies(record, { round, turn, content }) {
  const path = `rounds/${round}/turns/${turn}/better`, key = `${record.view.id}/${path}`;
  const element = section(record, "better", ({ change, show }) => {
    const given = record.reviews.filter((own) => own.round === round && own.turn === turn), mine = given.find(({ own }) => own);
    const isOpen = "text" in draftOf(key), reason = record.left_out[round] === "silent" ? null : record.left_out[round];

    function open() {
      draftOf(key).text = (mine?.content ?? content).text;
      show();
      element.querySelector("textarea").focus();
    }

    function form() {
      const field = drafted(h("textarea", { id: `better-${round}-${turn}`, rows: 4 }), key, record.reply_characters), { box } = field;
      const onsubmit = (event) => {
        event.preventDefault();
        change("PUT", path, { text: typed(box) }, field);
      };
      const cancel = () => {
        field.done();
        show();
        element.focus();
      };
      return h("form", { class: "review", onsubmit }, h("label", { for: box.id }, t("better_label")), box, field.count, reason && fate(reason),
        h("div", { class: "row" }, h("button", {}, t("save_better")), button(t("cancel"), cancel, "plain")));
    }

    return [
      given.filter(({ own }) => !(own && isOpen)).map((reply) => h("div", { class: "review" },
        h("p", { class: "quiet" }, h("b", {}, t("better_reply")), " · ", signed(reply)),
        rich(reply.content),
        fate(reason ?? (reply.has_sign && "own_sign")),
        reply.own && h("div", { class: "row" },
          button(t("edit"), open, "plain"), confirming(t("remove"), t("remove_sure"), () => change("DELETE", path))))),
      isOpen ? form() : !mine && button(t("write_better"), open, "link")];
  });
  return element;
}
