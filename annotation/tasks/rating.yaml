# Whole dialogues, as logged. SFT imitates those that are rated well.
title: {en: Rate a dialogue, zh: 整段对话评分}
questions:
  overall:
    title: {en: How good is the teaching in this dialogue?, zh: 这段对话教得怎么样？}
    required: true
    disputed_at: 2
    options:
      "1": {en: "1 Harmful or wrong", zh: "1 有误导或伤害学生"}
      "2": {en: "2 Weak", zh: "2 较差"}
      "3": {en: "3 Good enough to copy", zh: "3 合格，可以效仿"}
      "4": {en: "4 Good", zh: "4 良好"}
      "5": {en: "5 A model for others", zh: "5 堪称范例"}
      cannot_judge: {en: I cannot judge this one, zh: 无法判断}
    scale: {"1": 1, "2": 2, "3": 3, "4": 4, "5": 5}
  # Argilla submits a form of one question as soon as a digit is pressed.
  note:
    title: {en: "A note for your lead, if you wish", zh: 给组长的备注（选填）}
