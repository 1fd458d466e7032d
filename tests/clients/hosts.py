"""How each of the further hosts is set up for the mock model. `{url}` stands for the model's address."""

from __future__ import annotations

from dataclasses import dataclass, field

from model import Json

KEY = "dummy"


@dataclass(frozen=True)
class Host:
    name: str
    # The arguments before a prompt that it answers once, with no terminal.
    headless: list[str]
    # What the user would otherwise approve in a dialog.
    flags: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str | Json] = field(default_factory=dict)
    # Whether `@path` in a prompt sends that file to the model.
    attaches: bool = False


GROK = Host(
    "grok",
    headless=["-p"],
    flags=["--trust", "--always-approve"],
    files={
        ".grok/config.toml": '[cli]\nauto_update = false\n[models]\ndefault = "mock"\n'
        f'[model.mock]\nmodel = "mock"\nbase_url = "{{url}}/v1"\napi_key = "{KEY}"\ncontext_window = 200000\n'
    },
    attaches=True,
)

COPILOT = Host(
    "copilot",
    headless=["-p"],
    flags=["--allow-all"],
    variables={
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_ALLOW_ALL": "true",
        "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "mock",
    },
)

QWEN = Host(
    "qwen",
    headless=["-p"],
    flags=["--yolo"],
    variables={"OPENAI_BASE_URL": "{url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"},
    files={
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
    },
    attaches=True,
)

KIMI = Host(
    "kimi",
    headless=["-p"],
    files={
        ".kimi-code/config.toml": 'default_model = "mock"\ntelemetry = false\n'
        f'[providers.mock]\ntype = "openai"\nbase_url = "{{url}}/v1"\napi_key = "{KEY}"\n'
        '[models.mock]\nprovider = "mock"\nmodel = "mock"\nmax_context_size = 200000\ncapabilities = ["tool_use"]\n'
    },
)

CLINE_PROVIDER = {"provider": "openai-compatible", "apiKey": KEY, "model": "mock", "baseUrl": "{url}/v1"}
CLINE = Host(
    "cline",
    headless=[],
    variables={"CLINE_NO_AUTO_UPDATE": "1", "CLINE_DISABLE_CLINE_PASS_NOTICE": "1"},
    files={
        ".cline/data/settings/providers.json": {
            "version": 1,
            "lastUsedProvider": "openai-compatible",
            "providers": {
                "openai-compatible": {
                    "settings": CLINE_PROVIDER,
                    "updatedAt": "2027-01-01T00:00:00.000Z",
                    "tokenSource": "manual",
                }
            },
        }
    },
    attaches=True,
)

KILO_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "{url}/v1", "apiKey": KEY},
    "models": {"mock": {"limit": {"context": 200000, "output": 8000}}},
}
KILO = Host(
    "kilo",
    headless=["run"],
    variables={
        "KILO_TELEMETRY_LEVEL": "off",
        **{f"KILO_DISABLE_{part}": "1" for part in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")},
    },
    files={
        ".config/kilo/kilo.json": {
            "model": "mock/mock",
            "small_model": "mock/mock",
            "permission": "allow",
            "provider": {"mock": KILO_PROVIDER},
        }
    },
)

OMP_PROVIDER = {
    "baseUrl": "{url}/v1",
    "api": "openai-completions",
    "apiKey": KEY,
    "models": [{"id": "mock", "contextWindow": 200000, "maxTokens": 8000}],
}
OMP = Host(
    "omp",
    headless=["-p"],
    flags=["--model", "mock/mock"],
    files={
        ".omp/agent/models.yml": {"providers": {"mock": OMP_PROVIDER}},
        ".omp/agent/config.yml": {"startup": {"checkUpdate": False, "setupWizard": False}},
    },
    attaches=True,
)

GOOSE = Host(
    "goose",
    headless=["run", "-t"],
    variables={
        "GOOSE_PROVIDER": "openai",
        "GOOSE_MODEL": "mock",
        "GOOSE_MODE": "auto",
        "GOOSE_DISABLE_KEYRING": "1",
        "GOOSE_TELEMETRY_ENABLED": "false",
        "OPENAI_HOST": "{url}",
        "OPENAI_API_KEY": KEY,
    },
)

VIBE = Host(
    "vibe",
    headless=["-p"],
    flags=["--trust", "--auto-approve"],
    files={
        ".vibe/config.toml": 'active_model = "mock"\nenable_telemetry = false\nenable_update_checks = false\n'
        '[[providers]]\nname = "mock"\napi_base = "{url}/v1"\napi_key_env_var = "MOCK_API_KEY"\n'
        'api_style = "openai"\nbackend = "generic"\n'
        '[[models]]\nname = "mock"\nprovider = "mock"\nalias = "mock"\n'
    },
    attaches=True,
)
