# The words that teachers see, shared by the tasks. A question's `options` may name a set below.

# The panels of a record. A panel with nothing in it is not shown.
panels:
  subject: {en: Task, zh: 学习任务}
  solution: {en: Worked solution (the student does not see it), zh: 参考解答（学生看不到）}
  learner: {en: The learner, zh: 学习者}
  setting: {en: The lesson so far, zh: 教学安排}
  dialogue: {en: Dialogue, zh: 对话}
  candidates: {en: To be judged, zh: 待评内容}

# The heading of each message in a panel. Argilla allows 20 characters.
headings:
  tutor: {en: Tutor, zh: 老师}
  student: {en: Student, zh: 学生}
  task: {en: Task, zh: 任务}
  domain: {en: Domain, zh: 领域}
  concepts: {en: Concepts, zh: 概念}
  question: {en: Problem, zh: 题目}
  steps: {en: Steps, zh: 步骤}
  answer: {en: Answer, zh: 答案}
  description: {en: Description, zh: 描述}
  cognitive_style: {en: Cognitive style, zh: 认知风格}
  goals: {en: Goals, zh: 目标}
  interests: {en: Interests, zh: 兴趣}
  abilities: {en: Abilities, zh: 能力}
  mastery: {en: Mastery, zh: 掌握程度}
  summary: {en: Observed, zh: 观察记录}
  measures: {en: Measures, zh: 监测数据}
  form: {en: Form, zh: 对话形式}
  objectives: {en: Objectives, zh: 教学目标}
  resources: {en: Resources, zh: 教学资源}
  passages: {en: Course material, zh: 课程材料}
  role: {en: The tutor's role, zh: 老师的角色}
  teaching_mode: {en: Teaching mode, zh: 教学模式}
  dialogue_mode: {en: Dialogue mode, zh: 对话模式}
  variant: {en: Variant, zh: 变式}
  path: {en: Path, zh: 路径}
  means: {en: Means, zh: 教学手段}
  assessment: {en: Assessment, zh: 评价方式}
  type: {en: Type, zh: 类型}
  processes: {en: Processes, zh: 学习过程}
  errors: {en: Likely errors, zh: 可能的错误}
  error: {en: Error, zh: 错误}
  correction: {en: Correction, zh: 纠正}
  obstacles: {en: Obstacles, zh: 常见障碍}
  obstacle: {en: Obstacle, zh: 障碍}
  remedy: {en: Remedy, zh: 克服办法}

options:
  form:
    inquiry: {en: Inquiry, zh: 探究}
    conversation: {en: Conversation, zh: 交谈}
    instruction: {en: Instruction, zh: 指导}
    debate: {en: Debate, zh: 辩论}
  teaching_mode:
    self_study: {en: Self-study with tutoring, zh: 自学辅导}
    inquiry: {en: Experiment and inquiry, zh: 实验探究}
    problem_solving: {en: Problem solving, zh: 问题解决}
    laboratory: {en: Laboratory, zh: 实验操作}
    practical_training: {en: Practical training, zh: 实训}
  dialogue_mode:
    explanation: {en: Explanation-centred, zh: 以解释为中心}
    problem_solving_support: {en: Problem-solving support, zh: 支持问题解决}
    procedure_guidance: {en: Guiding a procedure, zh: 澄清与引导程序}
    question_and_answer: {en: Question and answer, zh: 问答式}
  variant:
    pump: {en: pump, zh: 追问}
    hint: {en: hint, zh: 暗示}
    prompt: {en: prompt, zh: 提示填空}
    assert: {en: assert, zh: 直接陈述}
    generalise: {en: ask to generalise, zh: 要求概括}
    synthesise: {en: ask to synthesise, zh: 要求综合}
    next_operation: {en: hint the next operation, zh: 提示下一步操作}
    immediate_feedback: {en: immediate feedback, zh: 即时反馈}
    retry: {en: ask again, zh: 让学生重试}
    give_and_explain: {en: give and explain the answer, zh: 给出答案并讲解}
  role:
    lecturer: {en: Lecturer, zh: 讲授者}
    assessor: {en: Assessor, zh: 评估者}
    feedback_giver: {en: Feedback giver, zh: 反馈者}
    stimulator: {en: Stimulator, zh: 激发者}
    explainer: {en: Explainer of doubts, zh: 答疑者}
    guide: {en: Guide, zh: 引导者}
    student: {en: A student whom the learner teaches, zh: 由学习者来教的学生}
