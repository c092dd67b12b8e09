"""Other tools' logs, as records with the harness's roles. A failed request has no output."""

import ast
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.errors import bad
from harness.sources.content import decode, open_archive, read_bytes
from harness.sources.records import parse_json, parse_json_lines
from harness.sources.table import Table

Record = dict[str, Any]
_PROMPTFOO_ERROR = "2"  # 1 is a failed assertion, which has a real output
_PROMPTFOO_ANSWERS = {"equals", "similar", "rouge-n", "bleu", "gleu", "meteor", "levenshtein", "factuality"}


def read_log(kind: str, path: Path, data: bytes, encoding: str) -> Table:
    name = str(path)
    try:
        if kind in ("lm-eval", "openai-batch"):
            rows, lines = parse_json_lines(name, decode(data, encoding, name))
            convert = _lm_eval(path) if kind == "lm-eval" else _openai_batch(rows)
            return Table.of_records(name, list(map(convert, rows)), lines)
        if kind == "inspect" and data.startswith(b"PK"):
            log = _unpack_inspect(name, data)
        else:
            log = parse_json(name, decode(data, encoding, name))
        records = list({"inspect": _inspect, "promptfoo": _promptfoo, "label-studio": _label_studio}[kind](log))
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else "its records have another shape"
        raise bad(f"it is not a {kind} file: {detail}", "Check `format` and the path.", name) from None
    return Table.of_records(name, records, range(1, len(records) + 1), "record")


def _content(content: Any) -> str | None:
    """A chat message's text, without reasoning or image parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") in ("text", "output_text"))
    return content


def _total(usage: Record, *keys: str) -> str | None:
    counts = [int(usage[key]) for key in keys if usage.get(key) is not None]
    return str(sum(counts)) if counts else None


def _lm_eval(path: Path) -> Callable[[Record], Record]:
    # The model's name is only in the results file of the same run, and in the folder's name.
    stamp = path.name.removesuffix(".gz").removesuffix(".jsonl").rpartition("_")[2]
    results = path.with_name(f"results_{stamp}.json")
    about = parse_json(str(results), decode(read_bytes(results), "utf-8", str(results))) if results.exists() else {}
    model = about.get("model_name") or path.resolve().parent.name.replace("__", "/")

    def convert(row: Record) -> Record:
        requests, responses = row.get("arguments") or [[None]], row["filtered_resps"]
        requests = [list(each.values()) for each in requests.values()] if isinstance(requests, dict) else requests
        reference, output = row["target"], responses[0]
        if isinstance(output, list) and len(output) == 2 and str(output[1]).lower() in ("true", "false"):
            reference, output = _multiple_choice(row, requests)
        elif isinstance(output, list):
            output = output[0]
        elif isinstance(reference, str) and reference.startswith(("['", '["')):
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
                reference = ast.literal_eval(reference)  # several targets are logged as str(list)
        roles = {"id": row["doc_id"], "input": requests[0][0], "reference": reference, "output": output}
        return row | roles | {"model": model}

    return convert


def _multiple_choice(row: Record, requests: list[list[Any]]) -> tuple[Any, str]:
    """The target and the likeliest choice, both as the choice's number."""
    if len(requests) < 2:
        raise bad("this lm-eval task logs likelihoods, not answers", "Use a generate_until or multiple_choice task.")
    likelihoods = [float(response[0]) for response in row["filtered_resps"]]
    choices, target = [request[1].strip() for request in requests], str(row["target"]).strip()
    if len(set(choices)) == 1:  # the contexts differ instead, and the target is their shared ending
        target = "" if not target.isdecimal() else target
    elif not target.isdecimal() and target in choices:
        target = str(choices.index(target))
    return target, str(likelihoods.index(max(likelihoods)))


def _unpack_inspect(name: str, data: bytes) -> Record:
    with open_archive(data, name, "Inspect log") as archive:

        def member(path: str) -> Any:
            return parse_json(f"{name}:{path}", archive.read(path).decode())

        # A sample that was run again is written again under the same name, and the last one counts.
        paths = dict.fromkeys(archive.namelist())
        header = member("header.json" if "header.json" in paths else "_journal/start.json")
        samples = (member(path) for path in paths if path.startswith("samples/") and path.endswith(".json"))
        return header | {"samples": [sample | {"events": None} for sample in samples]}


def _inspect(log: Record) -> Iterator[Record]:
    model = log["eval"]["model"]
    for sample in log.get("samples") or []:
        output, attachments = sample.get("output") or {}, sample.get("attachments") or {}

        def resolved(text: str | None, attachments: Record = attachments) -> str | None:
            return text and attachments.get(text.removeprefix("attachment://"), text)

        choices = output.get("choices") or []
        failed = sample.get("error") or output.get("error") or not choices
        question = sample["input"]
        if isinstance(question, list):
            question = "\n\n".join(resolved(_content(message["content"])) or "" for message in question)
        usage = (sample.get("model_usage") or {}).get(model) or output.get("usage") or {}
        yield {key: sample.get(key) for key in ("id", "epoch", "metadata", "scores", "choices")} | {
            "model": model,
            "input": resolved(question),
            "reference": sample.get("target"),
            "output": None
            if failed
            else resolved(output.get("completion") or _content(choices[0]["message"]["content"])),
            # input_tokens leaves out what was read from or written to the prompt cache.
            "input_tokens": _total(usage, "input_tokens", "input_tokens_cache_read", "input_tokens_cache_write"),
            "output_tokens": usage.get("output_tokens"),
            "latency": sample.get("working_time") or output.get("time"),
            "finish_reason": None if failed else choices[0].get("stop_reason"),
        }


def _openai_batch(rows: list[Record]) -> Callable[[Record], Record]:
    def body_of(row: Record) -> Record:
        response = row["response"] or {}
        return response["body"] if response.get("status_code") == "200" and not row.get("error") else {}

    # A batch asks one model, which a failed row does not name.
    model = next((body["model"] for body in map(body_of, rows) if body.get("model")), None)

    def convert(row: Record) -> Record:
        body = body_of(row)
        usage, output, finish = body.get("usage") or {}, None, None
        if body.get("choices"):
            choice = body["choices"][0]
            message, finish = (
                choice.get("message") or {"content": choice["text"]},
                choice.get("finish_reason"),
            )
            output = _content(message.get("content"))
            output = message.get("refusal") if output is None else output
        elif "output" in body and body.get("status") != "failed":  # the Responses API
            output = "".join(_content(part["content"]) or "" for part in body["output"] if part["type"] == "message")
            finish = (body.get("incomplete_details") or {}).get("reason")
        return {
            "id": row["custom_id"],
            **({"model": model} if model else {}),
            "output": output,
            "input_tokens": _total(usage, "prompt_tokens", "input_tokens"),
            "output_tokens": _total(usage, "completion_tokens", "output_tokens"),
            "finish_reason": finish,
            "response": row["response"],
        }

    return convert


def _promptfoo(log: Record) -> Iterator[Record]:
    results = log["results"]["results"]

    def provider(result: Record) -> str:
        return result["provider"].get("label") or result["provider"]["id"]

    # A model is one provider with one prompt: a column of promptfoo's own table.
    columns: dict[str, set[int]] = {}
    for result in results:
        columns.setdefault(provider(result), set()).add(int(result["promptIdx"]))
    for result in results:
        response, case, name = result.get("response") or {}, result.get("testCase") or {}, provider(result)
        if len(columns[name]) > 1:
            name += f" / prompt {sorted(columns[name]).index(int(result['promptIdx'])) + 1}"
        failed = result.get("failureReason") == _PROMPTFOO_ERROR or response.get("error")
        output, usage, variables = (
            response.get("output"),
            response.get("tokenUsage") or {},
            result.get("vars") or {},
        )
        answers = [each.get("value") for each in case.get("assert") or [] if each.get("type") in _PROMPTFOO_ANSWERS]
        # A reply from promptfoo's cache tells nothing of the model's speed or cost.
        live = not response.get("cached") and not failed
        yield {key: result.get(key) for key in ("vars", "score", "success", "namedScores", "testCase")} | {
            "id": result["testIdx"],
            "model": name,
            "input": "\n".join(f"{key}: {value}" for key, value in variables.items()),
            "reference": [_filled_in(answer, variables) for answer in answers if isinstance(answer, str)],
            "output": None
            if failed
            else json.dumps(output, ensure_ascii=False)
            if isinstance(output, list | dict)
            else output,
            "input_tokens": usage.get("prompt") if live else None,
            "output_tokens": usage.get("completion") if live else None,
            "cost": response.get("cost") if live else None,
            "latency": float(result["latencyMs"]) / 1000 if live and result.get("latencyMs") else None,
            "finish_reason": response.get("finishReason"),
        }


def _filled_in(value: str, variables: Record) -> Any:
    """An assertion's value is often just a variable: {{answer}}."""
    return variables.get(value.strip()[2:-2].strip()) if value.strip().startswith("{{") else value


def _label_studio(tasks: list[Record]) -> Iterator[Record]:
    for task in tasks:
        for annotation in task["annotations" if "completions" not in task else "completions"]:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                continue
            rater = annotation.get("completed_by")
            record = task["data"] | {"task_id": task.get("id")}
            record["rater"] = rater["id"] if isinstance(rater, dict) else rater
            # A field of the task is not a rating: a control that the rater left empty stays empty.
            record |= dict.fromkeys(_controls(task))
            for result in annotation["result"]:
                value = result.get("value") or {}
                for kind in value.keys() & {"rating", "number", "selected", "choices", "text"}:
                    answer = value[kind]
                    record[result["from_name"]] = answer[0] if isinstance(answer, list) and len(answer) == 1 else answer
            yield record


def _controls(task: Record) -> set[str]:
    annotations = task.get("annotations") or task.get("completions") or []
    return {result["from_name"] for each in annotations for result in each.get("result", []) if "from_name" in result}
