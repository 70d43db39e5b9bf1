import pytest

from tercet_bot.settings import load_settings
from tests.rigs.command import invoke


@pytest.fixture
def home(environment, tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def test_the_environment_comes_first_then_dotenv_then_the_toml_file(home, tmp_path, monkeypatch):
    (home / "tercet.toml").write_text("job_tokens = 1\nserver_day_tokens = 1\nmax_running_jobs = 1")
    (tmp_path / ".env").write_text("TERCET_JOB_TOKENS=2\nTERCET_SERVER_DAY_TOKENS=2\nTERCET_MAX_RUNNING_JOBS=")
    monkeypatch.setenv("TERCET_JOB_TOKENS", "3")
    settings = load_settings()
    assert (settings.job_tokens, settings.server_day_tokens, settings.max_running_jobs) == (3, 2, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_people_save_them(home, tmp_path, encoding):
    lines = '# café\r\nexport TERCET_API_KEY = "a$b"\r\nTERCET_SERVERS=1, 2, # ours\r\n'
    (tmp_path / ".env").write_bytes(lines.encode(encoding))
    (home / "tercet.toml").write_bytes("# café\r\ndms = true\r\n".encode(encoding))
    settings = load_settings()
    assert (settings.api_key.get_secret_value(), settings.servers, settings.dms) == ("a$b", (1, 2), True)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("TERCET_MODLE", "TERCET_MODEL"),
        ("TERCT_SERVERS", "TERCET_SERVERS"),
        ("tercet_servers", "TERCET_SERVERS"),
        ("DISCORD_BOT_TOKEN", "DISCORD_TOKEN"),
        ("TERCET_DISCORD_TOKEN", "DISCORD_TOKEN"),
    ],
)
def test_a_misspelt_variable_gets_a_hint_and_another_programs_gets_none(home, monkeypatch, caplog, name, meant):
    monkeypatch.setenv(name, "x")
    monkeypatch.setenv("DISCORD_WEBHOOK", "x")
    load_settings()
    assert caplog.messages == [f"{name} is no setting, and is ignored. Did you mean {meant}?"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TERCET_SERVERS", "my server"),
        ("TERCET_BASE_URL", "localhost:11434"),
        ("TERCET_BASE_URL", "http://localhost:port"),
        ("TERCET_API_KEY", "sk-secret\nsecond line"),
        ("TERCET_CONTEXT_TOKENS", "8"),
        ("TERCET_JOB_USD", "-1"),
        ("TERCET_QDRANT_URL", "qdrant"),
        ("TERCET_DATABASE_URL", "sk-secret"),
        ("TERCET_DATABASE_URL", "mysql://me:sk-secret@host/db"),
        ("TERCET_HOME", "/dev/null/home"),
        ("TERCET_HOME", "~nobody-by-this-name/home"),
    ],
)
async def test_a_bad_setting_exits_2_with_its_name_and_without_its_value(home, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    ran = await invoke("jobs", "list")
    assert (ran.returncode, name in ran.stderr, "sk-secret" in ran.stderr) == (2, True, False)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("model = gpt", "not valid TOML"),
        ('modle = "x"', "Did you mean model?"),
        ("job_tokens = 0", "job_tokens in"),
        ("[models.big]\nsize = 1", "models.big.size"),
        ('[models.big]\nbase_ulr = "x"', "Did you mean base_url?"),
        ('[services.docs]\ncomand = ["x"]', "Did you mean command?"),
        ('TERCET_MODEL = "x"', "Did you mean model?"),
    ],
)
async def test_a_mistake_in_the_toml_file_exits_2_and_is_named(home, text, named):
    (home / "tercet.toml").write_text(text)
    ran = await invoke("jobs", "list")
    assert (ran.returncode, named in ran.stderr, "tercet.toml" in ran.stderr) == (2, True, True)


@pytest.mark.parametrize(
    "line",
    [
        r"TERCET_FALLBACK_MODEL=C:\new\tiny.gguf",
        r'TERCET_FALLBACK_MODEL="C:\new\tiny.gguf"',
        r'TERCET_FALLBACK_MODEL="C:\\new\\tiny.gguf"  # escaped',
        r"SET TERCET_FALLBACK_MODEL=C:\new\tiny.gguf  ",
        r'$env:TERCET_FALLBACK_MODEL = "C:\new\tiny.gguf"',
        r"TERCET_FALLBACK_MODEL=“C:\new\tiny.gguf”",
        r"TERCET_FALLBACK_MODEL=‘C:\new\tiny.gguf’",
        "\ufeffTERCET_FALLBACK_MODEL\xa0=\xa0C:\\new\\tiny.gguf\u200b",
    ],
)
def test_a_line_may_be_written_as_on_windows_or_pasted_from_a_page(home, tmp_path, caplog, line):
    (tmp_path / ".env").write_text(f"another program's line\n{line}\n# TERCET_DMS: off\n")
    assert (load_settings().fallback_model, caplog.text) == (r"C:\new\tiny.gguf", "")


@pytest.mark.parametrize("line", ["TERCET_API_KEY: sk-secret", "TERCET_API_KEY:sk-secret", 'TERCET_API_KEY="sk-secret'])
async def test_a_line_that_makes_no_sense_is_named_without_its_value(home, line):
    (home / ".env").write_text(f"# Mine\n\n{line}\n")
    ran = await invoke("jobs", "list")
    assert (ran.returncode, "line 3 of" in ran.stderr, "sk-secret" in ran.stderr) == (2, True, False)


def test_the_ending_that_notepad_adds_is_pointed_out(home, tmp_path, caplog):
    (tmp_path / ".env.txt").write_text("TERCET_DMS=true")
    load_settings()
    assert ".env.txt is not read" in caplog.text
