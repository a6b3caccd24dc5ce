// Mends to Argilla 2.8.0's pages, which are a Nuxt 2 application. mends.py adds this script to each of them.
(() => {
  const SECONDS_TO_SAVE = 60;
  const WORDS = {
    en: {
      notSaved: "Not saved.",
      unreachable: "The server could not be reached. Your answer is still on this page: try again in a moment.",
      refused: "The server refused it. Your answer is still on this page: keep it open, and ask your lead.",
      signedOut: "Your sign-in has ended. Sign in again on this page, and your answer will be waiting.",
      withdraw: "You have submitted this one. Withdraw your answer?",
      withdrawSelected: "You have submitted some of the selected ones. Withdraw your answers to them?",
      saved: "Saved",
    },
    zh: {
      notSaved: "没有保存。",
      unreachable: "连不上服务器。您的答案还在本页，请稍后再试。",
      refused: "服务器拒绝了这份答案。答案还在本页，请不要关闭，并联系组长。",
      signedOut: "登录已过期。请在本页重新登录，您的答案会保留。",
      withdraw: "这一条已经提交。要撤回您的答案吗？",
      withdrawSelected: "所选条目中有已经提交的。要撤回这些答案吗？",
      saved: "已保存",
    },
  };
  // Argilla has no Chinese. These are the words that a teacher meets, under Argilla's own keys.
  const CHINESE = {
    login: {
      title: "登录", username: "用户名", usernameDescription: "请输入用户名", password: "密码",
      passwordDescription: "请输入密码", show: "显示", hide: "隐藏", error: "用户名或密码不对，请重试",
    },
    button: { login: "登录", cancel: "取消", continue: "继续", ignore_and_continue: "不提交，继续" },
    breadcrumbs: { home: "首页" },
    home: { argillaDatasets: "您的数据集" },
    userAvatarTooltip: { settings: "我的设置", logout: "退出登录" },
    questions_form: { discard: "跳过", draft: "存为草稿", submit: "提交" },
    recordStatus: { pending: "待标注", draft: "草稿", discarded: "已跳过", submitted: "已提交" },
    datasets: { left: "条未完成", completed: "已完成", pending: "待标注" },
    metrics: { total: "共计", progress: { default: "进度", my: "我的进度", team: "全组进度" } },
    noRecordsMessages: {
      taskDistributionCompleted: "🎉 这个数据集已全部完成",
      noPendingRecordsToAnnotate: "🎉 您没有待标注的条目了",
      noSubmittedRecords: "您还没有提交过答案",
      noDraftRecordsToReview: "您没有草稿",
      noRecordsFound: "没有符合条件的条目",
      noRecords: "这里没有条目",
    },
    sorting: { label: "排序" },
    guidelines: "标注指南",
    filters: "筛选",
    search: "搜索",
    searchDatasets: "搜索数据集",
    searchPlaceholder: "输入要找的文字",
    typeYourText: "请在此输入",
    rows: "条",
    to_submit_complete_required: "请先回答必答题，\n并给每个字母排名次",
    changes_no_submit: "您的修改还没有提交",
    youAreOffline: "网络已断开",
    youAreOnlineAgain: "网络已恢复",
  };
  const inChinese = navigator.language.startsWith("zh");
  const words = WORDS[inChinese ? "zh" : "en"];

  let unsaved; // The case that was open when the sign-in ended, and its teacher.

  function element(tag, text) {
    return Object.assign(document.createElement(tag), { textContent: text });
  }

  function clearNotice() {
    document.querySelector(".tutorloop-notice")?.remove();
    document.querySelectorAll("[data-missing]").forEach((question) => delete question.dataset.missing);
  }

  function showNotice(text, kind) {
    clearNotice();
    const notice = document.body.appendChild(element("div", text));
    notice.className = `tutorloop-notice ${kind}`;
    notice.setAttribute("role", kind === "error" ? "alert" : "status");
    notice.onclick = () => notice.remove();
    return notice;
  }

  // It stays until the next attempt, or the next case. `questions` has the titles of missing ones, by name.
  function showFailure(reason, questions = {}) {
    const notice = showNotice(`${words.notSaved} ${reason}`, "error");
    const missing = Object.entries(questions).map(([name, title]) => {
      notice.append(element("li", title));
      const question = document.querySelector(`[aria-label="Question: ${CSS.escape(name)}"]`);
      if (question) question.dataset.missing = "";
      return question;
    });
    missing[0]?.scrollIntoView({ block: "center" });
  }

  // Argilla says nothing when a request to save gets no reply, or gets a proxy's page as its reply.
  function reportFailedSaves(axios, auth) {
    const isSave = (request) => request?.method !== "get" && /\/responses(\/|$)/.test(request?.url);
    const judge = (reply) => {
      const body = reply?.data ?? {};
      if (reply?.status < 300 && (body.id || body.items)) {
        const refused = body.items?.find((item) => item.error); // The bulk view sends several answers at once.
        if (refused) showFailure(refused.error.detail);
        return reply;
      }
      if (reply?.status === 401) auth.reset();
      if (!(reply?.status < 500 && body.detail)) showFailure(words.unreachable);
      else showFailure(typeof body.detail === "string" ? body.detail : words.refused, body.questions);
      throw new Error(words.notSaved);
    };
    axios.interceptors.request.use((request) => {
      if (!isSave(request)) return request;
      clearNotice();
      return Object.assign(request, { timeout: SECONDS_TO_SAVE * 1000 });
    });
    // Before Argilla's own handlers, which fail on a request that got no reply.
    axios.interceptors.response.handlers.unshift({
      fulfilled: (reply) => (isSave(reply.config) ? judge(reply) : reply),
      rejected: (error) => (isSave(error.config) ? judge(error.response) : Promise.reject(error)),
    });
  }

  // Argilla's view of one case swallows a failed save, and moves on to the next case.
  function stayUntilSaved(view) {
    const saving = (action, thenEmit) => async () => {
      const { record, $auth: auth, $router: router } = view;
      const [before, address, teacher] = [record.answer, router.currentRoute.fullPath, auth.user?.id];
      if (action === "discard" && (record.isDiscarded || (record.isSubmitted && !confirm(words.withdraw)))) return;
      await view[action](record);
      if (record.answer === before) {
        if (auth.loggedIn) return; // reportFailedSaves has said why.
        // The sign-in page reads from the local storage where to go afterwards.
        unsaved = { record, teacher };
        localStorage.argilla = JSON.stringify({ ...JSON.parse(localStorage.argilla ?? "{}"), redirectTo: address });
        router.push("/sign-in");
        showFailure(words.signedOut);
        return;
      }
      if (action !== "discard") {
        const notice = showNotice(words.saved, "saved");
        setTimeout(() => notice.remove(), 1500);
      }
      if (thenEmit) view.$emit(thenEmit);
    };
    view.onSubmit = saving("submit", "on-submit-responses");
    view.onDiscard = saving("discard", "on-discard-responses");
    view.onSaveDraft = saving("saveAsDraft");

    const clearFailure = () => {
      if (view.$auth.loggedIn && document.querySelector(".tutorloop-notice.error")) clearNotice();
    };
    const askBeforeLeaving = (event) => view.record?.isModified && event.preventDefault();
    const begin = (id) => {
      if (id && unsaved?.record.id === id && unsaved.teacher === view.$auth.user?.id) {
        view.record.answerWith(unsaved.record);
        unsaved = undefined;
      }
      clearFailure();
      for (const pane of document.querySelectorAll(".wrapper, .questions-form__content")) pane.scrollTop = 0;
    };
    view.$watch("record.id", begin, { immediate: true });
    addEventListener("beforeunload", askBeforeLeaving);
    view.$once("hook:destroyed", () => {
      clearFailure();
      removeEventListener("beforeunload", askBeforeLeaving);
    });
  }

  // The bulk view discards all the selected cases at once.
  function askBeforeWithdrawing(view) {
    const discard = view.onDiscard;
    view.onDiscard = async () => {
      if (!view.selectedRecords.some((record) => record.isSubmitted) || confirm(words.withdrawSelected)) await discard();
    };
  }

  // Argilla gives a message its side by its number, so a speaker's second in a row changes sides.
  function placeMessages(chat) {
    const name = chat.$parent.fields?.find((field) => chat.id.startsWith(field.id))?.name ?? "";
    const isDialogue = !name.startsWith("panel_") || name === "panel_dialogue";
    chat.$el.dataset.plain = !isDialogue;
    chat.$el.querySelectorAll(".chat__item").forEach((item, number) => {
      const right = isDialogue && chat.checkIfAreLessThanTwoRoles && chat.content[number].role === chat.content[0].role;
      item.classList.toggle("chat__item--right", right);
      item.classList.toggle("chat__item--left", !right);
    });
  }

  // A phone has no digit keys, and a drag scrolls its page. So a tap on a letter, and then on a place, ranks it.
  function rankByTapping(question) {
    let chosen;
    question.$el.addEventListener("click", ({ target }) => {
      const { ranking } = question;
      const letter = target.closest("[tabindex][title]");
      const slot = target.closest(".draggable__slot");
      if (letter) {
        chosen = letter.title;
        letter.focus();
      } else if (slot) {
        const letters = [...ranking.questions, ...ranking.slots.flatMap((place) => place.items)];
        const moved = letters.find(({ text }) => text === chosen) ?? ranking.questions[0];
        chosen = undefined;
        if (!moved) return;
        ranking.moveQuestionToSlot(moved, ranking.slots[[...slot.parentNode.children].indexOf(slot)]);
        question.onMoveEnd();
      }
    });
    question.$el.addEventListener("keydown", () => (chosen = undefined), true);
  }

  function speakChinese(i18n) {
    const translate = i18n._t.bind(i18n);
    i18n.setLocaleMessage("zh", CHINESE);
    i18n.silentFallbackWarn = i18n.silentTranslationWarn = true;
    // English is what Argilla chooses for a language that it lacks, and where a word above is missing.
    i18n._t = (key, locale, ...rest) => translate(key, locale === "en" ? "zh" : locale, ...rest);
  }

  function mend(root) {
    reportFailedSaves(root.$axios, root.$auth);
    if (inChinese) speakChinese(root.$i18n);
    root.constructor.mixin({
      created() {
        const { computed, methods, props } = this.$options;
        if (methods?.onSelectRecord && props?.statusClass) askBeforeWithdrawing(this);
        else if (methods?.onSaveDraft && props?.statusClass) stayUntilSaved(this);
        if (methods?.rankWithKeyboard) this.$once("hook:mounted", () => rankByTapping(this));
        if (computed?.checkIfAreLessThanTwoRoles) this.$on(["hook:mounted", "hook:updated"], () => placeMessages(this));
      },
    });
  }

  // Nuxt sets this as it creates the root component, before any other exists.
  Object.defineProperty(window, "$nuxt", {
    configurable: true,
    set(root) {
      Object.defineProperty(window, "$nuxt", { value: root, writable: true });
      mend(root);
    },
  });
})();
