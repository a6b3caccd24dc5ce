# What monitoring tells the model, beside the notes of `skills/notes.yaml`.
may_reveal: {en: "You may now give and explain the answer, {}.", zh: "现在可以给出并讲解答案：{}。"}
ending: {en: "This is your last turn: sum up, and ask nothing.", zh: 这是你的最后一轮：请做小结，不要再提问。}
solved: {en: The learner reached the dialogue's goal., zh: 学习者达成了对话目标。}
revealed: {en: The learner was told the answer., zh: 老师告诉了学习者答案。}
unsolved: {en: The learner did not reach the dialogue's goal., zh: 学习者没有达成对话目标。}
missed: {en: "In the assessment they missed: {}", zh: "测评中答错：{}"}
advice: {en: "Advice from earlier teaching: {}", zh: "此前教学的经验：{}"}
leak:
  en: Your last draft gave the answer away. Do not state the answer in any form; ask one short question.
  zh: 你上一稿泄露了答案。不要以任何形式说出答案，只提一个简短的问题。
false_arithmetic:
  en: Your last draft held a false calculation. Leave the calculating to the student.
  zh: 你上一稿里有算错的地方。把计算留给学生。
contradiction:
  en: Your last draft misjudged the student's answer. Call it right if it is the final answer, and never otherwise.
  zh: 你上一稿把学生的答案判错了。是最终答案就说对，否则不要说对。

# Notices to the learner, which the page sets apart from the model's words.
no_reply:
  en: The tutor could not find a good hint this time. Write what you have tried, or what you would do first.
  zh: 老师这次没想出合适的提示。请写下你试过的做法，或者你打算先做哪一步。
no_last_reply: {en: That is the end of this dialogue., zh: 这次对话到这里结束。}
final_answer: {en: "That could not be marked. What is your final answer?", zh: 这个回答还没法批改。你的最终答案是什么？}
left_unmarked: {en: "That could not be marked either. Your teacher can read it.", zh: 这个回答也没法批改，可以请老师看一看。}
no_hints:
  en: There are no hints in this part. Give your best answer, or say "I don't know".
  zh: 测评时没有提示。请写出你的答案，或者说“我不知道”。
