import pytest

from monitor.errors import FatalError
from monitor.settings import Settings


@pytest.fixture
def load(monkeypatch):
    def with_variables(variables, **flags):
        for name, value in variables.items():
            monkeypatch.setenv(f"RXWATCH_{name}", str(value))
        return Settings.load(**flags)

    return with_variables


def test_a_flag_beats_a_variable_which_beats_the_file(load, tmp_path):
    file = tmp_path / "a.toml"
    file.write_text('\ufeffgroup = "file"\ninput-topic = "file"\ntopic_prefix = "file"')
    settings = load(
        {"GROUP": "variable", "INPUT_TOPIC": "variable", "TERMS": "", "CONFIG": file}, group="flag"
    )
    assert settings.group == "flag"
    assert settings.input_topic == "variable"
    assert settings.topic_prefix == "file"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"GRUOP": "x"}, "RXWATCH_GRUOP is not a setting; did you mean group"),
        ({"THRESHOLD_ADR": "50"}, "threshold_adr: Input should be less than or equal to 1"),
        ({"SASL_USERNAME": "a", "SASL_PASSWORD": "hunter2"}, "go together"),
        ({"PSEUDONYM_SECRET": "hunter2"}, "16 characters"),
    ],
)
def test_a_wrong_setting_is_named_without_any_secret(load, variables, cause):
    with pytest.raises(FatalError, match=cause) as raised:
        load(variables)
    assert "hunter2" not in str(raised.value)


def test_a_misspelt_key_in_the_file_is_an_error(load, tmp_path):
    (tmp_path / "a.toml").write_text('modle = "paper"')
    with pytest.raises(FatalError, match="modle is not a setting"):
        load({}, config=tmp_path / "a.toml")


def test_a_secret_comes_from_a_file_without_its_line_break(tmp_path):
    (tmp_path / "secret").write_bytes(b"sixteen characters\r\n")
    settings = Settings(pseudonym_secret_file=tmp_path / "secret")
    assert settings.secret("pseudonym_secret") == "sixteen characters"
