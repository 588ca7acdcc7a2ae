"""The prompt that a run starts from."""

# Small models ignore a bare request for brevity, but copy the length of example answers.
SHORT_ANSWER = [
    {"role": "system", "content": "Answer each question with the answer alone, in as few words as you can."},
    {"role": "user", "content": "Which animal is the tallest?"},
    {"role": "assistant", "content": "The giraffe"},
    {"role": "user", "content": "How many sides does a hexagon have?"},
    {"role": "assistant", "content": "6"},
    {"role": "user", "content": "Who composed The Magic Flute?"},
    {"role": "assistant", "content": "Mozart"},
]


def build_chat(prompt: list[dict[str, str]], question: str) -> list[dict[str, str]]:
    return [*prompt, {"role": "user", "content": question}]
