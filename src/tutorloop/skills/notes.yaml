# What the model is told of the student's turn: first the verdict, and then the diagnosis.
right: {en: The student's answer is right., zh: 学生的答案正确。}
wrong: {en: What the student put forward is not the final answer., zh: 学生给出的还不是正确的最终答案。}
on_the_way: {en: "The student has a sound step, and not yet the final answer.", zh: 学生这一步是对的，但还不是最终答案。}
unsure:
  en: It is not clear what the student's answer is. Do not call it right or wrong; ask for their final answer.
  zh: 看不出学生的最终答案是什么。不要判断对错，请学生说出最终答案。
gives_up: {en: The student does not know how to go on., zh: 学生不知道该怎么做。}
none: {en: The student has put no answer forward., zh: 学生还没有给出答案。}

calculation: {en: "Their first wrong step is a slip in calculating: {}.", zh: "学生第一处错误是计算出错：{}。"}
method: {en: "Their working seems to go astray first at: {}.", zh: "学生的思路可能从这一步开始出错：{}。"}
sound: {en: Their working is sound., zh: 学生的解题过程没有问题。}
