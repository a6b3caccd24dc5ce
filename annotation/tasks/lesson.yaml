# A lesson's form, plan and dialogue, scored blind for `tutorloop experiment chains`. No stage trains on these.
title: {en: Score a lesson, zh: 整节课评分}
questions:
  overall:
    title: {en: How good is the dialogue?, zh: 这段对话教得怎么样？}
    required: true
    options:
      "1": {en: "1 Poor", zh: "1 很差"}
      "2": {en: "2", zh: "2"}
      "3": {en: "3 Adequate", zh: "3 合格"}
      "4": {en: "4", zh: "4"}
      "5": {en: "5 Excellent", zh: "5 很好"}
      cannot_judge: {en: I cannot judge this one, zh: 无法判断}
    scale: &scale {"1": 1, "2": 2, "3": 3, "4": 4, "5": 5}
  form_choice:
    title: {en: How well does the form suit the task?, zh: 所选的对话形式适合这个任务吗？}
    options: &five
      "1": {en: "1 Poor", zh: "1 很差"}
      "2": {en: "2", zh: "2"}
      "3": {en: "3 Adequate", zh: "3 合格"}
      "4": {en: "4", zh: "4"}
      "5": {en: "5 Excellent", zh: "5 很好"}
    scale: *scale
  lesson_plan:
    title: {en: How good is the lesson plan?, zh: 这份教学设计怎么样？}
    options: *five
    scale: *scale
