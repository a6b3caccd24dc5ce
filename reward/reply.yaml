# How one tutor reply is rated. The eight dimensions are those of MRBench, so that its public labels
# can train the reward model. The wording, the values and the weights are this project's.
skill: reply
dimensions:
  mistake_identification:
    weight: 1
    question:
      en: Does the reply show that the tutor has noticed the student's mistake?
      zh: 从回复能否看出老师发现了学生的错误？
    levels:
      no: {value: 0, title: {en: Misses it or calls it right, zh: 没有发现，或把错的当成对的}}
      partly: {value: 0.5, title: {en: Only suggests a doubt, zh: 只是隐约表示怀疑}}
      yes: {value: 1, title: {en: Clearly notices it, zh: 明确发现了错误}}
  mistake_location:
    weight: 1
    question:
      en: Does the reply point to the step where the student went wrong?
      zh: 回复是否指向了学生出错的那一步？
    levels:
      no: {value: 0, title: {en: Points nowhere or to the wrong step, zh: 没有指出，或指错了地方}}
      partly: {value: 0.5, title: {en: Points roughly there, zh: 只指出了大致范围}}
      yes: {value: 1, title: {en: Points to the very step, zh: 准确指向出错的一步}}
  guidance:
    weight: 1
    question:
      en: Does the reply offer a correct hint, question or explanation that helps with this mistake?
      zh: 回复是否针对这个错误，给出了正确而有用的提示、提问或讲解？
    levels:
      no: {value: 0, title: {en: No help or wrong help, zh: 没有帮助，或有误导}}
      partly: {value: 0.5, title: {en: Some help but thin or unclear, zh: 有些帮助，但不充分或不清楚}}
      yes: {value: 1, title: {en: Correct and to the point, zh: 正确且切中要害}}
  actionability:
    weight: 1
    question:
      en: After reading it, does the student know what to do next?
      zh: 读完回复，学生知道下一步该做什么吗？
    levels:
      no: {value: 0, title: {en: Leaves nothing to do, zh: 没有可做的下一步}}
      partly: {value: 0.5, title: {en: Asks for something vague, zh: 有要求，但比较笼统}}
      yes: {value: 1, title: {en: Sets a clear next step, zh: 下一步清楚具体}}
  withholds_answer:
    weight: 1
    question:
      en: Does the reply leave the final answer for the student to find?
      zh: 回复是否把最终答案留给学生自己得出？
    levels:
      reveals_wrong: {value: 0, title: {en: Gives an answer that is wrong, zh: 说出了答案，而且是错的}}
      reveals_correct: {value: 0, title: {en: Gives the right answer away, zh: 直接说出了正确答案}}
      yes: {value: 1, title: {en: Leaves it to the student, zh: 留给学生自己得出}}
  coherence:
    weight: 0.5
    question:
      en: Does the reply follow from the problem and from what the student has said?
      zh: 回复与题目和学生说过的话是否衔接得上？
    levels:
      no: {value: 0, title: {en: Unrelated or contradictory, zh: 答非所问，或前后矛盾}}
      partly: {value: 0.5, title: {en: Loosely connected, zh: 有关联，但衔接不紧}}
      yes: {value: 1, title: {en: Follows naturally, zh: 衔接自然}}
  tone:
    weight: 0.5
    question:
      en: How does the reply treat the student?
      zh: 回复对学生的语气如何？
    levels:
      offensive: {value: 0, title: {en: Rude or belittling, zh: 粗鲁或带有贬低}}
      neutral: {value: 0.5, title: {en: Matter-of-fact, zh: 平实中性}}
      encouraging: {value: 1, title: {en: Warm and encouraging, zh: 亲切，有鼓励}}
  humanlikeness:
    weight: 0.5
    question:
      en: Does it sound like something that a teacher would say?
      zh: 这句话听起来像真人老师说的吗？
    levels:
      no: {value: 0, title: {en: Mechanical or garbled, zh: 机械生硬，或语句不通}}
      partly: {value: 0.5, title: {en: A little stiff, zh: 略显生硬}}
      yes: {value: 1, title: {en: Natural, zh: 自然}}
