# The five labels of a task. They teach `analyse_task`.
# Add error_4 with correction_4, or obstacle_3 with remedy_3, for more boxes.
title: {en: Analyse a task, zh: 元认知标注}
questions:
  type:
    title: {en: What type of task is it?, zh: 所属类型}
    required: true
    disputed_at: 1
    options:
      reading_literature: {en: Reading literature, zh: 文学作品阅读}
      appreciating_literature: {en: Appreciating literature, zh: 文学作品鉴赏}
      reading_technical_text: {en: Reading technical text, zh: 科技文本阅读}
      scientific_concept: {en: Understanding a concept in science or maths, zh: 科学或数学概念理解}
      scientific_problem: {en: Solving a problem in science or maths, zh: 科学或数学问题解决}
      other: {en: Another type, zh: 其他类型}
      cannot_judge: {en: I cannot judge this one, zh: 无法判断}
  description:
    title: {en: "In one sentence, what must the learner do?", zh: 学习任务描述（一句话）}
  processes:
    title: {en: "How can a learner work through it? One step or method a line", zh: 可行的学习过程和方法（每行一条）}
  error_1: {title: {en: A likely error, zh: 可能的错误}}
  correction_1: {title: {en: How to correct it, zh: 如何纠正}}
  error_2: {title: {en: "A second error, if any", zh: 第二种错误（可不填）}}
  correction_2: {title: {en: How to correct the second, zh: 如何纠正第二种错误}}
  error_3: {title: {en: "A third error, if any", zh: 第三种错误（可不填）}}
  correction_3: {title: {en: How to correct the third, zh: 如何纠正第三种错误}}
  obstacle_1: {title: {en: A common obstacle, zh: 常见障碍}}
  remedy_1: {title: {en: How to overcome it, zh: 如何克服}}
  obstacle_2: {title: {en: "A second obstacle, if any", zh: 第二个障碍（可不填）}}
  remedy_2: {title: {en: How to overcome the second, zh: 如何克服第二个障碍}}
