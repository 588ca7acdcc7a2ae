"""The prompts that runs start from."""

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
# The examples' right options are in both places, so that they teach no position.
CHOICE = [
    {"role": "system", "content": "Answer each question by copying one of its options exactly. Say nothing else."},
    {"role": "user", "content": "Which animal is the tallest?\nOptions: The elephant; The giraffe"},
    {"role": "assistant", "content": "The giraffe"},
    {"role": "user", "content": "How many sides does a hexagon have?\nOptions: 6; 8"},
    {"role": "assistant", "content": "6"},
    {"role": "user", "content": "Who composed The Magic Flute?\nOptions: Mozart; Verdi"},
    {"role": "assistant", "content": "Mozart"},
    {"role": "user", "content": "Which instrument has 88 keys?\nOptions: The organ; The piano"},
    {"role": "assistant", "content": "The piano"},
]


def build_chat(prompt: list[dict[str, str]], question: str) -> list[dict[str, str]]:
    return [*prompt, {"role": "user", "content": question}]
