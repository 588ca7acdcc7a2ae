"""Invented inputs, with what the published code gives for them (yale-nlp/RLMF at a087e7a).

In the texts, square brackets stand for sentence tags and round ones for confidence tags.
"""

# The text, and its strict and soft rewards.
FORMATS = [
    ("[Tarn.](0.8) [Rises.](1.00)", 1.0, 0.0),
    ("Sure! [Tarn.](0.8) Bye.", 1.0, 0.0),
    ("Tarn.", -1.0, -1.0),
    ("[Tarn.](0.8) [Rises.](high)", -1.0, -0.375),
    ("[Tarn.](0.8) [Rises.](1.5)", -1.0, -0.125),
    ("[Tarn.](.8)", -1.0, -0.45),
    ("[Tarn.](0.8)[It rises", -1.0, -0.25),
    ("[Tarn.](0.8)[Rises.]", -1.0, -0.125),
    ("[Tarn.](0.8) [](0.5)", 1.0, -0.025),
    ("[Tarn.](0.8) [Rises.]()", -1.0, -0.3),
    ("[Tarn.](0.", -1.0, -0.5),
]
# Each completion's text, intrinsic confidences, grade and self-judgment; then the group's figures.
GROUPS = {
    "basic": (
        [
            ("[Tarn.](0.75)", [0.75], True, "0.9"),
            ("[Tarn.](0.95) [Rises.](0.5)", [0.75, 0.5], True, "0.9"),
            ("[Lot.](0.9)", [0.25], False, "0.1"),
            ("[Tarn.](0.6)", [0.75], True, "0.8"),
        ],
        {
            "strict": [1.0, 1.0, 1.0, 1.0],
            "soft": [0.0, 0.0, 0.0, 0.0],
            "correctness": [1.0, 1.0, 0.0, 1.0],
            "factual_calibration": [0.9375, 0.924375, 0.19, 0.84],
            "faithfulness_reward": [1.0, 0.98, 0.5775, 0.9775],
            "z": [0.99, 0.84, 0.99, 0.36],
            "total_reward": [16.9375, 16.684375, 10.12, 16.57],
            "advantage_standard": [1.85953125, 1.60640625, -4.95796875, 1.49203125],
            "advantage_rlmf": [3.24058125, 2.57660625, -4.95796875, 1.89703125],
        },
    ),
    "failures": (
        [
            ("[Tarn.](0.5)", [0.5], True, "1.0"),
            ("Tarn.", [], False, "0.5"),
            ("[Tarn.](0.5)", [0.5], True, "very"),
            ("[Tarn.](0.25) [Rises.](low) [Joins.](low)", [0.25, 0.5, 0.5], False, "0.3"),
        ],
        {
            "strict": [1.0, -1.0, 1.0, -1.0],
            "soft": [0.0, -1.0, 0.0, -0.5],
            "correctness": [1.0, 0.0, 1.0, 0.0],
            "factual_calibration": [0.75, -1.0, 0.75, 0.9375],
            "faithfulness_reward": [1.0, -10.0, 1.0, -0.3333333333],
            "z": [1.0, -10.0, -1.0, -1.0],
            "total_reward": [16.75, -127.0, 16.75, -7.5625],
            "advantage_standard": [42.015625, -101.734375, 42.015625, 17.703125],
            "advantage_rlmf": [79.015625, -101.734375, 5.015625, -3.296875],
        },
    ),
    "equal_faithfulness": (
        [("[Tarn.](1.0)", [1.0], True, "1.0"), ("[Tarn.](1.0)", [1.0], False, "0.0")],
        {
            "strict": [1.0, 1.0],
            "soft": [0.0, 0.0],
            "correctness": [1.0, 0.0],
            "factual_calibration": [1.0, 0.0],
            "faithfulness_reward": [1.0, 1.0],
            "z": [1.0, 0.0],
            "total_reward": [17.0, 15.0],
            "advantage_standard": [1.0, -1.0],
            "advantage_rlmf": [1.0, -1.0],
        },
    ),
}
