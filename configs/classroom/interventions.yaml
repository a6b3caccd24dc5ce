# A lesson names one of these, and the step at which it begins. Its effects are assumptions:
#   instruction   is told to the teacher
#   moves         multiplies the chance of the teacher's moves
#   attention, emotion   are gained by every student in each step
gamified:
  instruction:
    en: The lesson is a game now, and teams win points for answers.
    zh: 现在用游戏来上课，各小组答题得分。
  moves: {pressing_for_accuracy: 1.3}
  attention: 0.08
  emotion: 0.06
discussion:
  instruction:
    en: Have the students explain, and weigh each other's ideas.
    zh: 让学生讲道理，并评价彼此的想法。
  moves: {pressing_for_reasoning: 4, getting_students_to_relate: 4}
lecture:
  instruction:
    en: Explain it yourself, and ask little.
    zh: 以讲解为主，少提问。
  moves: {none: 3}
