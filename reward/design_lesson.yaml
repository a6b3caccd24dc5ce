# How a lesson design is rated. The dimensions and their weights are this project's own choice.
skill: design_lesson
dimensions:
  alignment:
    weight: 1
    question:
      en: Do the teaching mode and the steps lead to the stated objectives?
      zh: 教学模式和教学步骤能否达成既定目标？
    levels:
      no: {value: 0, title: {en: They aim at something else, zh: 偏离了目标}}
      partly: {value: 0.5, title: {en: They reach part of them, zh: 只能达成部分目标}}
      yes: {value: 1, title: {en: They reach every objective, zh: 每个目标都有落实}}
  learner_fit:
    weight: 1
    question:
      en: Does the lesson start from what this learner knows and finds hard?
      zh: 这节课是否从这位学习者的已有基础和困难出发？
    levels:
      no: {value: 0, title: {en: Too hard or too easy or blind to the need, zh: 过难、过易，或无视其需要}}
      partly: {value: 0.5, title: {en: Suitable but generic, zh: 难度合适，但缺少针对性}}
      yes: {value: 1, title: {en: Built on this learner's needs, zh: 紧扣这位学习者的需要}}
  active_learning:
    weight: 1
    question:
      en: Does the learner do the thinking?
      zh: 学习者是否在主动思考？
    levels:
      no: {value: 0, title: {en: Only listens or copies, zh: 只是听讲或照抄}}
      partly: {value: 0.5, title: {en: Practises what was shown, zh: 模仿示范做练习}}
      yes: {value: 1, title: {en: Tries things out and explains them, zh: 自己尝试，并说明道理}}
  assessment:
    weight: 1
    question:
      en: Would the assessment show whether the objectives were reached?
      zh: 评价方案能否检验目标是否达成？
    levels:
      no: {value: 0, title: {en: It shows nothing about them, zh: 无法检验}}
      partly: {value: 0.5, title: {en: It checks recall or answers only, zh: 只考查记忆或结果}}
      yes: {value: 1, title: {en: It shows understanding, zh: 能看出是否真正理解}}
  feasibility:
    weight: 0.5
    question:
      en: Can the steps be followed in this order, with means that are to hand?
      zh: 用现有的材料和手段，能否按这个顺序把课上下来？
    levels:
      no: {value: 0, title: {en: Not as written, zh: 无法照此实施}}
      partly: {value: 0.5, title: {en: After some changes, zh: 调整后可以实施}}
      yes: {value: 1, title: {en: Ready to teach, zh: 可以直接实施}}
