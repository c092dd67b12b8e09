"""Run the models of the demo again. It needs sentence-transformers: python demo/make_outputs.py"""

import json
import re
import time
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

HERE = Path(__file__).parent
MODELS = {
    "current": "all-MiniLM-L6-v2",
    "english-large": "all-mpnet-base-v2",
    "multilingual": "paraphrase-multilingual-MiniLM-L12-v2",
}
TEAMS = {"returns": "返品", "shipping": "配送", "billing": "支払い", "account": "アカウント", "products": "商品"}
SHARPNESS = 20  # turns cosines into probabilities


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write(task, name, items, answer):
    """One item at a time, so that latency is what a customer would wait."""
    lines = []
    for item in items:
        start = time.perf_counter()
        row = {"id": item["id"], **answer(item), "latency": round(time.perf_counter() - start, 4)}
        lines.append(json.dumps(row, ensure_ascii=False) + "\n")
    (HERE / "outputs" / task).mkdir(parents=True, exist_ok=True)
    (HERE / "outputs" / task / f"{name}.jsonl").write_text("".join(lines), "utf-8")


def routed(likeness):
    chances = np.exp(SHARPNESS * np.array(likeness, float))
    shares = dict(zip(TEAMS, (chances / chances.sum()).round(4).tolist(), strict=True))
    return {"output": max(shares, key=shares.get), "probability": shares}


def run(name, model):
    def embed(texts):
        return model.encode(texts, normalize_embeddings=True)

    faq, questions = read(HERE / "data/faq.jsonl"), read(HERE / "data/questions.jsonl")
    entries = {language: embed([entry[language] for entry in faq]) for language in ("en", "ja")}
    names = {"en": embed(list(TEAMS)), "ja": embed(list(TEAMS.values()))}
    teams = np.array([entry["team"] for entry in faq])

    def nearest_answer(item):
        return {"output": faq[(entries[item["lang"]] @ embed(item["input"])).argmax()][item["lang"]]}

    def by_name(item):
        return routed(names[item["lang"]] @ embed(item["input"]))

    def by_faq(item):
        likeness = entries[item["lang"]] @ embed(item["input"])
        return routed([likeness[teams == team].max() for team in TEAMS])

    def key_sentence(item):
        sentences = re.findall(r"[^。]+。?", item["input"])
        return {"output": sentences[(embed(sentences) @ embed(item["input"])).argmax()]}

    for language in entries:
        write(f"answers-{language}", name, [item for item in questions if item["lang"] == language], nearest_answer)
    write("routing-by-name", name, questions, by_name)
    write("routing-by-faq", name, questions, by_faq)
    write("notices-ja", name, read(HERE.parent / "tasks/demo/japanese/items.jsonl"), key_sentence)


def by_language():
    """The fourth system gives each item to one of two models, so its answers are theirs."""
    for task in ("answers-en", "answers-ja", "routing-by-faq", "notices-ja"):
        lines = (
            (HERE / "outputs" / task / f"{name}.jsonl").read_text("utf-8").splitlines()
            for name in ("english-large", "multilingual")
        )
        chosen = (
            one if re.search(r"-en\d$", json.loads(one)["id"]) else other for one, other in zip(*lines, strict=True)
        )
        (HERE / "outputs" / task / "by-language.jsonl").write_text("".join(f"{line}\n" for line in chosen), "utf-8")


if __name__ == "__main__":
    for name, repository in MODELS.items():
        run(name, SentenceTransformer(f"sentence-transformers/{repository}", device="cpu"))
    by_language()
