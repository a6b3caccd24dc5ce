import io


def test_chat_answers_each_line_from_the_registry_as_from_the_folder(finished, tutorloop, monkeypatch):
    def chat(*model):
        monkeypatch.setattr("sys.stdin", io.StringIO("Is it 13?\n\n" + "word " * 5000 + "\n是四十二吗？\n"))
        return tutorloop("chat", *model, "--problem", "What is 6 × 7?", "--seed", 1)

    code, out, err = chat("tiny@candidate", "--registry", finished / "registry")
    assert (code, out.count("Tutor: "), err.count("No reply: the task and the last turn")) == (0, 2, 1)
    assert chat(finished / "run" / "ppo")[1] == out


def test_an_unknown_alias_lists_the_known_ones(finished, tutorloop):
    code, _, err = tutorloop("chat", "tiny@production", "--registry", finished / "registry")
    assert (code, "use one of candidate, 1" in err) == (2, True)
