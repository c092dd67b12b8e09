"""Regenerate the examples' outputs files and its simulated trial.

    python tasks/demo/make_outputs.py [TASK ...]

Needs torch and transformers, except for `japanese` and `trial`.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import random
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Row = dict[str, Any]

HERE = Path(__file__).resolve().parent
MODELS = {
    "flan-t5-small": "google/flan-t5-small",
    "flan-t5-base": "google/flan-t5-base",
    "SmolLM2-135M": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
# Every model gets the same prompt, so that none is tuned to these items.
PROMPTS = {
    "summary": "Summarize this article in one sentence.\n\n{input}",
    "translation": "Translate English to German: {input}",
    "tickets": "Support message: {input}\n\nIs this message urgent or routine? Answer with one word.",
    "stars": "Review: {input}\n\nHow many stars, from 1 (worst) to 5 (best)? Answer with one digit.",
}
MAX_NEW_TOKENS = 64
STARS = (1, 2, 3, 4, 5)

URGENT_WORDS = {
    "urgent", "immediately", "emergency", "now", "down", "outage", "stolen", "smoke", "smoking",
    "cannot", "fails", "stopped", "error", "charged", "minutes",
}  # fmt: skip
POSITIVE_WORDS = {
    "good", "great", "nice", "love", "best", "perfect", "excellent", "wonderful", "brilliant",
    "beautiful", "comfortable", "easy", "pleased", "recommended", "reliable",
}  # fmt: skip
NEGATIVE_WORDS = {
    "bad", "poor", "worst", "terrible", "waste", "broke", "cracked", "leaked", "disappointing",
    "cheap", "weak", "slow", "dull", "avoid", "refund",
}  # fmt: skip


class LanguageModel:
    """A Hugging Face model on one CPU thread, one item at a time, so that latencies are comparable."""

    def __init__(self, repository: str) -> None:
        # Imported here because the rule-based files and the trial need neither package.
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        self.seq2seq: bool = AutoConfig.from_pretrained(repository).is_encoder_decoder
        loader = AutoModelForSeq2SeqLM if self.seq2seq else AutoModelForCausalLM
        self.tokenizer: Any = AutoTokenizer.from_pretrained(repository)
        # SmolLM2 is stored in bfloat16, which many CPUs only emulate.
        self.model: Any = loader.from_pretrained(repository, dtype=torch.float32).eval()
        self.generate("Hello")  # Keeps start-up costs out of the first item's latency.

    def encode(self, prompt: str) -> Any:
        if self.seq2seq:
            return self.tokenizer(prompt, return_tensors="pt")
        return self.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )

    def generate(self, prompt: str) -> Row:
        inputs = self.encode(prompt)
        length = inputs["input_ids"].shape[1]
        tokens = self.model.generate(**inputs, do_sample=False, max_new_tokens=MAX_NEW_TOKENS)[0]
        # The result opens with the decoder's start token, or with the whole prompt.
        new = tokens[1:] if self.seq2seq else tokens[length:]
        text = self.tokenizer.decode(new, skip_special_tokens=True)
        return {"output": text, "input_tokens": length, "output_tokens": len(new)}

    def choose(self, prompt: str, answers: Sequence[str]) -> tuple[list[float], Row]:
        """Return each answer's likelihood as a share of their sum, and the token counts."""
        import torch

        inputs = self.encode(prompt)
        prompt_ids = inputs["input_ids"]
        encoded = [self.tokenizer.encode(answer, add_special_tokens=False) for answer in answers]
        # Answers that differ only in their last token share one forward pass.
        passes: dict[tuple[int, ...], Any] = {}
        scores = []
        for ids in encoded:
            prefix = tuple(ids[:-1])
            if prefix not in passes:
                if self.seq2seq:
                    start = self.model.config.decoder_start_token_id
                    result = self.model(**inputs, decoder_input_ids=torch.tensor([[start, *prefix]]))
                else:
                    result = self.model(torch.tensor([[*prompt_ids[0].tolist(), *prefix]]))
                passes[prefix] = result.logits[0, -len(ids) :].log_softmax(-1)
            scores.append(passes[prefix][range(len(ids)), ids].sum())
        shares: list[float] = torch.stack(scores).softmax(0).tolist()
        likeliest = encoded[shares.index(max(shares))]
        return shares, {"input_tokens": prompt_ids.shape[1], "output_tokens": len(likeliest)}


def ticket_answer(probability: float) -> Row:
    # Rounded first, so that the label always agrees with the stored probability.
    probability = round(probability, 4)
    return {"output": "urgent" if probability > 0.5 else "routine", "probability": probability}


def model_answer(model: LanguageModel, task: str, text: str) -> Row:
    prompt = PROMPTS[task].format(input=text)
    if task == "tickets":
        shares, counts = model.choose(prompt, ["urgent", "routine"])
        return ticket_answer(shares[0]) | counts
    if task == "stars":
        shares, counts = model.choose(prompt, [str(star) for star in STARS])
        expected = sum(star * share for star, share in zip(STARS, shares, strict=True))
        return {"output": round(expected, 2)} | counts
    return model.generate(prompt)


def hits(text: str, words: set[str]) -> int:
    return sum(word in words for word in re.findall(r"[a-z]+", text.lower()))


def rule_answer(task: str, text: str) -> Row:
    answer: Row
    if task == "summary":
        answer = {"output": re.split(r"(?<=[.!?])\s+", text)[0]}
    elif task == "translation":
        answer = {"output": text}
    elif task == "tickets":
        # A logistic curve that crosses one half between no keyword and one.
        answer = ticket_answer(1 / (1 + math.exp(1.5 - 2 * hits(text, URGENT_WORDS))))
    else:
        answer = {"output": min(5, max(1, 3 + hits(text, POSITIVE_WORDS) - hits(text, NEGATIVE_WORDS)))}
    return answer | {"input_tokens": 0, "output_tokens": 0}


def japanese_sentences(text: str) -> list[str]:
    return re.findall(r"[^。]+。?", text)


def central_sentence(text: str) -> str:
    """Return the sentence whose character bigrams overlap most (Jaccard) with the other sentences'."""
    sentences = japanese_sentences(text)
    bigrams = [{sentence[i : i + 2] for i in range(len(sentence) - 1)} for sentence in sentences]
    overlaps = [sum(len(own & other) / len(own | other) for other in bigrams if other is not own) for own in bigrams]
    return sentences[overlaps.index(max(overlaps))]


JAPANESE_RULES: dict[str, Callable[[str], str]] = {
    "first-sentence": lambda text: japanese_sentences(text)[0],
    "last-sentence": lambda text: japanese_sentences(text)[-1],
    "central-sentence": central_sentence,
    "first-30-characters": lambda text: text[:30],
}


def read_items(task: str) -> list[Row]:
    with (HERE / task / "items.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_outputs(task: str, name: str, rows: list[Row]) -> None:
    path = HERE / task / "outputs" / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text(lines, encoding="utf-8", newline="\n")
    print(f"wrote {path.relative_to(HERE)}", flush=True)


def run_timed(task: str, name: str, answer: Callable[[str, str], Row]) -> None:
    rows = []
    for item in read_items(task):
        start = time.perf_counter()
        row = answer(task, item["input"])
        rows.append({"id": item["id"], **row, "latency": round(time.perf_counter() - start, 3)})
    write_outputs(task, name, rows)


def write_trial() -> None:
    """Simulate an A/B trial. No model runs: the names only label the arms."""
    rng = random.Random(0)
    # Only cost and minutes truly differ, so a gap in any other column is sampling noise.
    arms = [("flan-t5-small", 0.04, 12.0), ("flan-t5-base", 0.10, 10.5)] * 300
    rng.shuffle(arms)
    path = HERE / "trial" / "trial.csv"
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "model", "converted", "revenue", "cost", "satisfaction", "minutes", "churned"])
        for number, (name, mean_cost, mean_minutes) in enumerate(arms, 1):
            converted = int(rng.random() < 0.2)
            # Gamma draws are positive and skewed, as money and time are; the mean is shape times scale.
            revenue = f"{converted * rng.gammavariate(4, 40 / 4):.2f}"
            cost = f"{rng.gammavariate(6, mean_cost / 6):.4f}"
            minutes = f"{rng.gammavariate(8, mean_minutes / 8):.1f}"
            satisfaction = "" if rng.random() < 1 / 3 else rng.choices(STARS, [5, 10, 25, 38, 22])[0]
            churned = int(rng.random() < 0.1)
            writer.writerow([f"u{number:03}", name, converted, revenue, cost, satisfaction, minutes, churned])
    print(f"wrote {path.relative_to(HERE)}", flush=True)


def main() -> None:
    known = [*PROMPTS, "japanese", "trial"]
    parser = argparse.ArgumentParser(description="Regenerate the examples' outputs and simulated trial.")
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"{', '.join(known)} (default: all)")
    tasks = parser.parse_args().tasks or known
    if unknown := [task for task in tasks if task not in known]:
        parser.error(f"unknown task {unknown[0]!r}; choose from {', '.join(known)}")

    if "trial" in tasks:
        write_trial()
    if "japanese" in tasks:
        items = read_items("japanese")
        for name, rule in JAPANESE_RULES.items():
            rows = [{"id": item["id"], "output": rule(item["input"])} for item in items]
            write_outputs("japanese", name, rows)
    for task in PROMPTS:
        if task in tasks:
            run_timed(task, "rules", rule_answer)
            for name, repository in MODELS.items():
                run_timed(task, name, partial(model_answer, LanguageModel(repository)))


if __name__ == "__main__":
    main()
