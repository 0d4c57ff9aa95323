"""Gemini's streamGenerateContent, with the rules of Gemini 3. Gemini 2.5 takes a budget, not a level."""

import base64
import json

from tests.providers.vendors.rules import finish, need, only, sign
from tests.support.model_server import Call, Finish, Think

_UNKNOWN = 'Invalid JSON payload received. Unknown name "{}": Cannot find field.'
_SETTINGS = (
    "temperature topP topK maxOutputTokens stopSequences seed presencePenalty frequencyPenalty "
    "thinkingConfig responseModalities responseMimeType responseJsonSchema"
)


def error(rejected):
    return {"error": {"code": rejected.status, "message": str(rejected), "status": "INVALID_ARGUMENT"}}


def listing(vendor, name):
    chat = {"name": f"models/{name}", "inputTokenLimit": 1_000_000}
    other = {"name": "models/veo-3", "supportedGenerationMethods": ["predictLongRunning"]}
    return {"models": [{**chat, "supportedGenerationMethods": ["generateContent"]}, other]}


def check(vendor, request, body):
    model, _, method = request.match_info["path"].partition(":")
    need(model.count("models/") == 1 and method == "streamGenerateContent", "Not found", 404)
    need(request.query.get("alt") == "sse", "Only events are served here.")
    only(body, "contents systemInstruction tools toolConfig generationConfig safetySettings", _UNKNOWN)
    settings = body.get("generationConfig", {})
    only(settings, _SETTINGS, _UNKNOWN)
    need(len(settings.get("stopSequences", [])) <= 5, "At most 5 stop sequences are allowed.")
    need(abs(settings.get("seed", 0)) < 2**31, "Invalid value at 'generation_config.seed' (TYPE_INT32)")
    need(not {"presencePenalty", "frequencyPenalty"} & set(settings), "Penalty is not enabled for this model")
    thinking = {key.lower().replace("_", ""): v for key, v in settings.get("thinkingConfig", {}).items()}
    need("2.5" not in model or "thinkinglevel" not in thinking, "Thinking level is not supported.")
    need("pro" not in model or thinking.get("thinkingbudget") != 0, "This model only works in thinking mode.")
    need("tools" in body or "toolConfig" not in body, "Function calling config is set without declarations.")
    _check_contents(vendor, body["contents"])


def _check_contents(vendor, contents):
    need(contents[0]["role"] == contents[-1]["role"] == "user", "The user must begin and end.")
    waiting, last_role = [], None
    for content in contents:
        parts = content["parts"]
        need(parts, "contents.parts must not be empty.")
        answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
        need(answered == waiting, "The function response parts must equal the function call parts.")
        calls = [part for part in parts if "functionCall" in part]
        need(not calls or last_role == "user", "A function call turn must come right after a user turn.")
        need(not calls or "thoughtSignature" in calls[0], "Function call is missing a thought_signature.")
        waiting, last_role = [part["functionCall"]["name"] for part in calls], content["role"]
        for part in parts:
            need(part.get("text") != "" or "thoughtSignature" in part, "A text parameter must not be empty.")
            if signature := part.get("thoughtSignature"):
                good = (b"skip_thought_signature_validator", base64.b64decode(sign(vendor, "")))
                need(base64.urlsafe_b64decode(signature) in good, "Corrupted thought signature.")


def events(vendor, body, steps):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0, **more}]}

    signature = {"thoughtSignature": sign(vendor, "")}
    for step in steps:
        match step:
            case str():
                yield chunk({"text": step})
            case Think(text):
                yield chunk({"text": text, "thought": True})
            case Call():
                yield chunk(
                    {"functionCall": {"name": step.name, "args": json.loads(step.arguments)}, **signature}
                )
                signature = {}
            case Finish():
                pass
            case _:
                yield step
    usage = {"promptTokenCount": 10, "cachedContentTokenCount": 5, "candidatesTokenCount": 3}
    usage |= {"thoughtsTokenCount": 2, "totalTokenCount": 15}
    yield chunk({"text": "", **signature}, finishReason=finish(steps, "STOP", "STOP")) | {
        "usageMetadata": usage
    }
