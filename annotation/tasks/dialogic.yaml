# Good dialogues, labelled in a tree. They teach `design_dialogue` and `reply`.
title: {en: Label a dialogue, zh: 对话教学案例标注}
questions:
  keep:
    title: {en: Is this dialogue worth keeping as an example?, zh: 这段对话值得作为范例保留吗？}
    help: {en: "If it is not, submit now.", zh: 如果不值得保留，直接提交即可。}
    required: true
    disputed_at: 1
    options:
      yes: {en: Keep it, zh: 保留}
      no: {en: Do not keep it, zh: 不保留}
      cannot_judge: {en: I cannot judge this one, zh: 无法判断}
  form:
    title: {en: Which form does the dialogue take?, zh: 对话形式}
    options: form
  teaching_mode:
    title: {en: Teaching mode, zh: 教学模式}
    options: teaching_mode
    disputed_at: 1
  dialogue_mode:
    title: {en: Dialogue mode, zh: 对话模式}
    help:
      en: The guidelines show which dialogue modes go with each teaching mode.
      zh: 每种教学模式对应哪些对话模式，见标注指南（Guidelines）。
    options: dialogue_mode
    disputed_at: 1
  variant:
    title: {en: "Variant: the tutor's main move", zh: 变式（老师的主要做法）}
    options: variant
  path:
    title: {en: "The path taken, one step a line", zh: 对话路径（每行一步）}

# Teaching mode → dialogue mode → variant. An answer outside the tree is reported, and not trained on.
tree:
  explanation:
    teaching_modes: [self_study, inquiry]
    variants: [pump, hint, prompt, assert]
  problem_solving_support:
    teaching_modes: [problem_solving, inquiry]
    variants: [hint, generalise, synthesise]
  procedure_guidance:
    teaching_modes: [laboratory, practical_training]
    variants: [next_operation, immediate_feedback]
  question_and_answer:
    teaching_modes: [self_study, inquiry, problem_solving, laboratory, practical_training]
    variants: [retry, give_and_explain]
