import pytest

from monitor.errors import Problem
from monitor.settings import Settings


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    (tmp_path / "a.toml").write_text('group = "file"\ninput-topic = "file"\ntopic_prefix = "file"')
    environment = {"RXWATCH_GROUP": "variable", "RXWATCH_INPUT_TOPIC": "variable", "RXWATCH_TERMS": ""}
    settings = Settings.load({"group": "flag"}, environment, tmp_path / "a.toml")
    assert (settings.group, settings.input_topic, settings.topic_prefix) == ("flag", "variable", "file")


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"RXWATCH_GRUOP": "x"}, "RXWATCH_GRUOP is not a setting; did you mean group"),
        ({"RXWATCH_THRESHOLD_ADR": "50"}, "threshold_adr: Input should be less than or equal to 1"),
        ({"RXWATCH_SASL_USERNAME": "a", "RXWATCH_SASL_PASSWORD": "hunter2"}, "go together"),
        ({"RXWATCH_PSEUDONYM_SECRET": "hunter2"}, "16 characters"),
    ],
)
def test_a_wrong_setting_is_named_without_any_secret(environment, cause):
    with pytest.raises(Problem, match=cause) as raised:
        Settings.load({}, environment, None)
    assert "hunter2" not in str(raised.value)


def test_a_misspelt_key_in_the_file_is_an_error(tmp_path):
    (tmp_path / "a.toml").write_text('modle = "paper"')
    with pytest.raises(Problem, match="modle is not a setting"):
        Settings.load({}, {}, tmp_path / "a.toml")


def test_a_secret_comes_from_a_file_without_its_line_break(tmp_path):
    (tmp_path / "secret").write_bytes(b"sixteen characters\r\n")
    settings = Settings(pseudonym_secret_file=tmp_path / "secret")
    assert settings.secret("pseudonym_secret") == "sixteen characters"
