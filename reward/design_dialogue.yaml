# How a dialogue plan is rated. The dimensions and their weights are this project's own choice.
skill: design_dialogue
dimensions:
  mode_fit:
    weight: 1
    question:
      en: Do the dialogue mode and its variant suit the task and the teaching mode?
      zh: 对话模式及其变式是否适合这项任务和教学模式？
    levels:
      no: {value: 0, title: {en: A poor match, zh: 不适合}}
      partly: {value: 0.5, title: {en: Workable but not the best, zh: 可行，但有更好的选择}}
      yes: {value: 1, title: {en: A good match, zh: 很适合}}
  diagnosis:
    weight: 1
    question:
      en: Does the plan bring out the learner's thinking and address the difficulty in it?
      zh: 设计是否先让学习者说出想法，再针对其中的困难展开？
    levels:
      no: {value: 0, title: {en: Ignores the learner's thinking, zh: 不关心学习者怎么想}}
      partly: {value: 0.5, title: {en: Touches the difficulty in passing, zh: 涉及困难，但没有深入}}
      yes: {value: 1, title: {en: Draws it out and works on it, zh: 引出想法，并对症引导}}
  scaffolding:
    weight: 1
    question:
      en: Do the steps build on each other and leave the key step to the learner?
      zh: 各步是否层层递进，并把关键一步留给学习者？
    levels:
      no: {value: 0, title: {en: Tells all or gives no support, zh: 包办代替，或毫无支持}}
      partly: {value: 0.5, title: {en: Leaps ahead or helps too much, zh: 跨度太大，或帮得太多}}
      yes: {value: 1, title: {en: Just enough help at each step, zh: 每一步的帮助都恰到好处}}
  closure:
    weight: 0.5
    question:
      en: Does the dialogue end by checking that the learner has understood?
      zh: 对话结束前是否检验了学习者的理解？
    levels:
      no: {value: 0, title: {en: No check, zh: 没有检验}}
      partly: {value: 0.5, title: {en: Checks the answer only, zh: 只核对答案}}
      yes: {value: 1, title: {en: The learner explains or applies the idea, zh: 让学习者解释或迁移运用}}
