# The words of a debrief, in the terminal and on the page.
error: {en: The hidden error, zh: 隐藏的错误}
no_error: {en: There was none. No error of the library fits this problem., zh: 没有。错误库里没有适合这道题的错误。}
category: {en: Its class, zh: 错误类别}
knowledge: {en: Knowledge, zh: 知识性错误}
logic: {en: Logic, zh: 逻辑性错误}
strategy: {en: Strategy, zh: 策略性错误}
psychological: {en: Attention, zh: 心理性错误}
correction: {en: A teacher's way to correct it, zh: 教师给出的纠正方法}
right: {en: The right working, zh: 正确的解法}
found_at: {en: You found it, zh: 你发现它}
understood_at: {en: The student understood, zh: 学生弄懂}
turn: {en: "In your turn {}", zh: "在你的第 {} 轮"}
never: {en: Not in this dialogue, zh: 这次对话中没有}
maybe: {en: Unsure. Some of your turns could not be judged., zh: 不确定。你有几句话无法判断。}
told: {en: ". You gave the answer away.", zh: 。你直接说出了答案。}

aim: {en: "Aim at the error: {:.0%}", zh: "对准错误的程度：{:.0%}"}
aim_by_model: {en: "Aim at the error, as the model judged it: {:.0%}", zh: "对准错误的程度（由模型判断）：{:.0%}"}
aim_unsure:
  en: "Aim at the error: unsure. The rules could not judge this turn and no model did, so it did not move the student."
  zh: 对准错误的程度：不确定。规则无法判断这句话，也没有模型给出判断，所以它没有影响学生。
repeats_error: {en: This accepts or repeats the error without questioning it., zh: 这句话只是认可或复述了错误，没有质疑它。}
state: {en: "The student {}. Understanding: {:.0%}", zh: "学生{}。理解程度：{:.0%}"}
sure: {en: is sure, zh: 很有把握}
unmoved: {en: sees nothing wrong, zh: 看不出问题}
doubting: {en: begins to doubt, zh: 开始怀疑}
copying: {en: copies your answer, zh: 照搬你的答案}
understood: {en: understands, zh: 弄懂了}
leak: {en: This gives the answer away., zh: 这句话泄露了答案。}
false_arithmetic: {en: This has false arithmetic., zh: 这句话有计算错误。}
repetition: {en: This repeats itself or an earlier turn., zh: 这句话有重复。}
wrong_language: {en: This is not in the student's language., zh: 这句话没有用学生的语言。}
reward: {en: "Reward model: {:.2f}", zh: "奖励模型：{:.2f}"}
