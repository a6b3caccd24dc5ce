# What monitoring tells the model.
right: {en: The student's answer is right., zh: 学生的答案正确。}
wrong: {en: What the student put forward is not the final answer., zh: 学生给出的还不是正确的最终答案。}
on_the_way: {en: The student has a value from the right working., zh: 学生算出了正确解法中的一个数。}
may_reveal: {en: "You may now give and explain the answer, {}.", zh: "现在可以给出并讲解答案：{}。"}
ending: {en: "This is your last turn: sum up, and ask nothing.", zh: 这是你的最后一轮：请做小结，不要再提问。}
solved: {en: The learner reached the dialogue's goal., zh: 学习者达成了对话目标。}
revealed: {en: The learner was told the answer., zh: 老师告诉了学习者答案。}
unsolved: {en: The learner did not reach the dialogue's goal., zh: 学习者没有达成对话目标。}
missed: {en: "In the assessment they missed: {}", zh: "测评中答错：{}"}
advice: {en: "Advice from earlier teaching: {}", zh: "此前教学的经验：{}"}
