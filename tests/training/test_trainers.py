"""TRL's trainer on a tiny random model, with scripted rewards for whatever it draws."""

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, TrainerCallback

from apps.llm.grader import no_entailment
from apps.llm.local import Sampler
from apps.questions.models import Question
from apps.training.recipe import Recipe
from apps.training.rewards import Completion, advantages
from apps.training.trainers import RlmfTrainer, Rollouts

GROUP = [
    Completion("", [(stated, 0.5)], stated > 0.4, judged)
    for stated, judged in ((0.5, 1), (0.45, 0), (0.9, 0), (0.2, 1))
]


class Scripted(Rollouts):
    def groups(self, questions, step, is_judged):
        return [GROUP for _ in super().groups(questions, step, is_judged)]


@pytest.fixture
def trainer_for(model_folders, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(model_folders[0])

    def make(**settings):
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        base = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes)).eval()
        recipe = Recipe(group=4, batch=4, max_tokens=24, **settings)
        rollouts = Scripted(Sampler(base, tokenizer), no_entailment, [], recipe)
        model = get_peft_model(base, LoraConfig("CAUSAL_LM", r=2, target_modules="all-linear", init_lora_weights=False))
        questions = [Question(text=f"What is {'very ' * n}odd?", key=n) for n in range(6)]
        return RlmfTrainer(model, rollouts, questions, tmp_path)

    return make


def weights(model):
    return [each for each in model.parameters() if each.requires_grad]


@pytest.mark.parametrize("method", ["rlmf", "grpo"])
def test_the_optimiser_receives_the_gradient_of_our_advantages(trainer_for, method):
    """The expected gradient is taken row by row from plain passes, so this also checks the shared ones."""
    trainer, cosines = trainer_for(steps=1, kl=0, method=method), {}

    class Spy(TrainerCallback):
        def on_pre_optimizer_step(self, *arguments, model, **rest):
            received = torch.cat([each.grad.flatten() for each in weights(model)])
            for name in ("rlmf", "grpo"):
                loss = 0
                for (prompt, tokens), own in zip(
                    trainer.rollouts.drawn, 2 * advantages(GROUP, name == "rlmf"), strict=True
                ):
                    logits = model(input_ids=torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1]
                    loss -= own * logits.log_softmax(-1)[range(len(tokens)), tokens].sum()
                expected = torch.cat([each.flatten() for each in torch.autograd.grad(loss, weights(model))])
                cosines[name] = float(torch.cosine_similarity(received, expected, 0))

    trainer.add_callback(Spy())
    trainer.train()
    assert trainer.rollouts.sampler.suits_tree
    assert cosines.pop(method) == pytest.approx(1, abs=1e-5)
    assert cosines.popitem()[1] < 0.999


def test_a_resumed_training_ends_with_the_same_weights(trainer_for, tmp_path):
    (whole := trainer_for(steps=4, every=2, rate=0.01)).train()
    resumed = trainer_for(steps=4, every=2, rate=0.01)
    assert not torch.allclose(weights(whole.model)[0], weights(resumed.model)[0], atol=1e-3)
    resumed.train(resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    torch.testing.assert_close(weights(resumed.model), weights(whole.model))
