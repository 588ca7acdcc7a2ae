"""The kinds of server that Hedgelab knows, and what one server turns out to support."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# Servers for open models narrow sampling unless told not to.
WHOLE_DISTRIBUTION = {"top_k": -1, "top_p": 1, "min_p": 0}


@dataclass(frozen=True)
class Provider:
    label: str
    base_url: str = ""
    key_variable: str = ""
    concurrency: int = 16
    hottest: float = 2
    limit_name: str = "max_tokens"
    widening: Mapping[str, float] = field(default_factory=dict)


LOCAL, ANTHROPIC, COMPATIBLE = "local", "anthropic", "compatible"
PROVIDERS = {
    "openai": Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", limit_name="max_completion_tokens"),
    ANTHROPIC: Provider("Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", hottest=1),
    "gemini": Provider(
        "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", widening={"top_p": 1}
    ),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Provider("Ollama", "http://localhost:11434/v1", concurrency=4, widening={"top_p": 1}),
    "vllm": Provider(
        "vLLM", "http://localhost:8000/v1", "", 64, widening=WHOLE_DISTRIBUTION | {"repetition_penalty": 1}
    ),
    "llama.cpp": Provider("llama.cpp", "http://localhost:8080/v1", concurrency=4, widening=WHOLE_DISTRIBUTION),
    COMPATIBLE: Provider("Another OpenAI-compatible server", concurrency=64, widening=WHOLE_DISTRIBUTION),
    LOCAL: Provider("This machine: Hugging Face or a folder"),
}


@dataclass(frozen=True)
class Support:
    """`revision` is the model's name as the server gives it, or that of a local model's files.

    `choices` is how many samples one call brings, and `varies` whether samples were seen to differ.
    """

    revision: str = ""
    choices: int = 1
    temperature: bool = False
    seed: bool = False
    logprobs: bool = False
    alternatives: bool = False
    states: bool = False
    widens: bool = False
    varies: bool = False
    reasons: bool = False
    limit_name: str = "max_tokens"

    def limit(self, answer_tokens: int, reasoning_tokens: int) -> int:
        return answer_tokens + reasoning_tokens * self.reasons


ON_THIS_MACHINE = Support(
    choices=101, temperature=True, seed=True, logprobs=True, alternatives=True, states=True, widens=True, varies=True
)
