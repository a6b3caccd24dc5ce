"""The usual English and Chinese words for columns, speakers and outcomes."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Without case, width, spaces or punctuation: "Session ID" is session_id."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    if re.fullmatch(r"-?\d+(\.\d+)?", plain):  # The codes 1 and -1 differ.
        return without_point(plain)
    return re.sub(r"[\W_]+", "", plain) or plain.strip()


def without_point(code: str) -> str:
    """pandas writes the id 7 as 7.0 in a column with a gap, and a Chinese keyboard may write ７."""
    code = unicodedata.normalize("NFKC", code) if code.isdecimal() else code
    return code[:-2] if code.endswith(".0") and code[:-2].lstrip("-").isdigit() else str(code)


def _meanings(words: Mapping[str, str]) -> dict[str, str]:
    return {folded(word): meaning for meaning, spellings in words.items() for word in spellings.split()}


Headers = tuple[dict[str, str], ...]
"""Folded header to field, the surest names first."""

_PROBLEM_ID = """problem_id question_id exercise_id item_id task_id qid problem_no question_no problem_number
    question_number 题号 题目编号 题目id 问题编号 问题id 试题编号 试题id"""

LOG_HEADERS: Headers = (
    _meanings(
        {
            "conversation": """conversation_id conv_id dialogue_id dialog_id session_id chat_id thread_id
                transcript_id conversation_no conversation_number session_no session_number
                会话id 会话编号 会话号 对话id 对话编号 对话号 对话序号 会话序号""",
            "role": """role speaker_role sender_role speaker_type sender_type user_type
                角色 身份 发言角色 说话人角色""",
            "speaker": """speaker speaker_name sender sender_name
                说话人 说话者 发言人 发言者 发送者 发送人 发送方 讲话人""",
            "text": """text content message utterance message_text message_content
                内容 文本 消息 发言内容 对话内容 消息内容 聊天内容 说话内容 话语""",
            "order": """turn turn_id turn_no turn_number turn_index order sequence seq message_index
                轮次 顺序 话轮 发言顺序 发言序号 消息序号""",
            "time": "timestamp datetime sent_at created_at 时间戳 发送时间 发言时间 消息时间 日期时间",
            "date": "date 日期",
            "problem": "problem problem_text problem_statement question_text 题目 题干 题目内容",
            "problem_id": _PROBLEM_ID,
            "answer": "correct_answer reference_answer final_answer answer_key 正确答案 参考答案 标准答案",
            "outcome": "outcome 辅导结果 对话结果 是否解决",
            "rating": "rating overall_rating 评分 总体评分 对话评分",
        }
    ),
    _meanings(
        {
            "conversation": "conversation session dialogue dialog lesson_id 会话 对话 课次 课程编号",
            "speaker": "name author from who user participant 姓名 用户 昵称",
            "text": "body sentence speech said transcript 发言 正文",
            "time": "time start_time 时间 开始时间",
            "problem": "question exercise 问题 试题",
            "answer": "answer 答案",
            "outcome": "result solved 结果",
            "rating": "stars 星级",
        }
    ),
    _meanings({"conversation": "lesson", "order": "# no index line row 序号 行号"}),
)

_OPTION = "option_{0} choice_{0} opt_{0} answer_{0} 选项{0} {0}选项 选择{0} 答案{0} 备选项{0} 选项内容{0}"
_OPTIONS = {
    **{f"option {label}": f"{label} {label}项 {_OPTION.format(label)}" for label in "ABCDEFGHIJ"},
    **{
        f"option {number}": f"{_OPTION.format(number)} 选项{numeral}"
        for number, numeral in enumerate("零一二三四五六七八九十")
    },
}

BANK_HEADERS: Headers = (
    _meanings({"id": "que_id"}),  # TAL-SCQ5K has a `qid` too, which repeats.
    _meanings(
        {
            "id": _PROBLEM_ID,
            "question": """question problem question_text problem_text stem question_stem problem_statement
                题目 题干 问题 试题 题目内容 试题内容 题干内容 试题题干 题目描述 問題 題目 題幹""",
            "answer": """answer correct_answer reference_answer final_answer right_answer answer_key
                答案 正确答案 参考答案 标准答案 试题答案 题目答案 正確答案 參考答案 標準答案""",
            "index": """answer_index answer_idx correct_index correct_answer_index correct_option_index
                correct_option_number 答案序号 正确答案序号 正确选项序号""",
            "steps": """steps worked_solution working explanation
                步骤 解题步骤 解析 解题过程 答案解析 试题解析 题目解析""",
            "solution": "solution solutions soln 解答 题解",
            "options": """options choices answer_options answer_choices answer_option_list
                选项 选择项 备选项 备选答案 候选项 选项内容 试题选项 選項""",
            "problem_key": "problem_key",
            **_OPTIONS,
        }
    ),
    _meanings(
        {
            "id": "id code 编号",
            "question": "text content 内容",
            "answer": """ans answers correct_answers expected_answer model_answer answer_value answer_text
                correct_option correct_choice correct_letter answer_letter correct_response correct_ans
                right_option 正确选项 正确项 正解 答 得数""",
            "steps": """workings method rationale answer_analysis analysis answer_explanation solution_steps
                详解 分析 解法 解题思路 解答过程""",
            "options": "option choice alternatives",
        }
    ),
    _meanings({"id": "# no number 序号", "question": "questions problems prompt 题面 算式", "answer": "key"}),
    _meanings({"question": "q exercise task 习题", "answer": "correct result expected 结果"}),
)
"""An `index` is a key that counts the options. A `solution` may be the key or the steps."""

ROSTER_HEADERS: Headers = (
    _meanings(
        {
            "name": "name full_name student_name pupil_name 姓名 名字 学生姓名",
            "given": "first_name given_name forename first 名",
            "family": "last_name family_name surname last 姓",
            "aliases": """alias aliases nickname nicknames preferred_name other_names english_name
                昵称 别名 小名 英文名 曾用名""",
            "role": "role 角色 身份",
        }
    ),
    _meanings(
        {
            "name": "names student students pupil child learner 学生 名单 teacher_name 教师姓名",
            "role": "type 类型",
        }
    ),
)

ROLES = _meanings(
    {
        "tutor": """tutor teacher instructor coach mentor assistant ai bot chatbot gpt chatgpt model
            ai_tutor t ta 老师 教师 师 导师 助教 助手 辅导老师 辅导员 讲师 机器人
            ai老师 ai助手 老師 教師 師""",
        "student": """student students pupil learner child tutee user human class s ss
            学生 生 同学 学员 学习者 孩子 用户 全班 众生 生齐 學生 同學""",
        "skip": "system 系统 系统消息",
    }
)

OUTCOMES = _meanings(
    {
        "solved": "solved correct success resolved yes y true 1 已解决 解决 正确 答对 做对 成功 是",
        "revealed": "revealed answer_revealed answer_given told 告知答案 已告知答案 给出答案 公布答案",
        "unsolved": """unsolved not_solved incorrect wrong failed unresolved no n false 0
            未解决 没解决 错误 答错 做错 失败 否""",
    }
)

NO_VALUE = {"", "-", "--", "—", "/", "n/a", "#n/a", "na", "nan", "null", "none", "无"}
"""What people and exports write for a rating or an outcome that they lack."""
