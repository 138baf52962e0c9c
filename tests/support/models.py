"""Mocks for the three providers. Each holds our requests against its own types, and plays a script."""

import functools
import json
from dataclasses import dataclass

import anthropic.types.message_create_params
import botocore.auth
import botocore.awsrequest
import botocore.credentials
import botocore.session
import botocore.validate
import openai.types.chat.completion_create_params
import pydantic

from support.lakes.proxy import Proxy, Reply

KEY = "model-key-7c21e0b4"


@dataclass
class Call:
    name: str
    #: A string is sent as it is, where the protocol allows.
    arguments: object


adapter_of = functools.cache(pydantic.TypeAdapter)  # It must outlive the iterables that it gives.


def check_type(typed_dict, body):
    """pydantic checks an iterable only as it is read, and drops keys that it does not know."""
    checked = adapter_of(typed_dict).validate_python(body)

    def whole(value):
        if isinstance(value, dict):
            return {key: whole(each) for key, each in value.items()}
        return (
            [whole(each) for each in value]
            if hasattr(value, "__iter__") and not isinstance(value, str)
            else value
        )

    assert whole(checked) == body


class Provider(Proxy):
    """`script` is a function of the tools' outputs so far. It gives a text, a list of Calls, or a Reply."""

    def __init__(self):
        super().__init__(interceptor=self.serve)
        self.script = lambda _outputs: "All is well."
        self.bodies = []
        self.faults = []
        self.outputs = []

    def plays(self, *turns):
        """Each is what `script` gives, or a function that gives it."""
        left = list(turns)
        self.script = lambda outputs: turn(outputs) if callable(turn := left.pop(0)) else turn

    def serve(self, request, _forward):
        body = json.loads(request.body)
        self.bodies.append(body)
        try:
            self.check(request, body)
            asked, answers = self.calls_and_answers(body["messages"])
            assert asked == [number for number, _ in answers]
        except Exception as error:
            self.faults.append(error)
            return Reply(400, b"{}")
        self.outputs = [json.loads(text) for _, text in answers]
        turn = self.script(self.outputs)
        if isinstance(turn, Reply):
            return turn
        calls = (
            []
            if isinstance(turn, str)
            else [(f"id{len(self.bodies)}x{n}", call) for n, call in enumerate(turn)]
        )
        return Reply(200, json.dumps(self.reply("Let me look." if calls else turn, calls)).encode())


def blocks(messages):
    return [
        block for message in messages if isinstance(message["content"], list) for block in message["content"]
    ]


class Anthropic(Provider):
    @property
    def env(self):
        return {
            "ICEKEEL_MODEL": "anthropic:some-model",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
        }

    def check(self, request, body):
        assert (request.target, request.headers["x-api-key"]) == ("/v1/messages", KEY)
        assert request.headers["anthropic-version"] == "2023-06-01"
        check_type(anthropic.types.message_create_params.MessageCreateParamsNonStreaming, body)

    def calls_and_answers(self, messages):
        found = blocks(messages)
        return [b["id"] for b in found if b["type"] == "tool_use"], [
            (b["tool_use_id"], b["content"]) for b in found if b["type"] == "tool_result"
        ]

    def reply(self, text, calls):
        uses = [
            {
                "type": "tool_use",
                "id": number,
                "name": c.name,
                "input": c.arguments if isinstance(c.arguments, dict) else {},
            }
            for number, c in calls
        ]
        return {
            "content": [{"type": "text", "text": text}, *uses],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 9000, "output_tokens": 1000},
        }


class OpenAi(Provider):
    @property
    def env(self):
        return {
            "ICEKEEL_MODEL": "openai:some-model",
            "OPENAI_BASE_URL": self.url + "/v1",
            "OPENAI_API_KEY": KEY,
        }

    def check(self, request, body):
        assert (request.target, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
        check_type(openai.types.chat.completion_create_params.CompletionCreateParamsNonStreaming, body)

    def calls_and_answers(self, messages):
        return [call["id"] for m in messages for call in m.get("tool_calls", [])], [
            (m["tool_call_id"], m["content"]) for m in messages if m["role"] == "tool"
        ]

    def reply(self, text, calls):
        def spelled(arguments):
            return arguments if isinstance(arguments, str) else json.dumps(arguments)

        uses = [
            {
                "id": number,
                "type": "function",
                "function": {"name": c.name, "arguments": spelled(c.arguments)},
            }
            for number, c in calls
        ]
        message = {"role": "assistant", "content": None if calls else text, "tool_calls": uses or None}
        # Some servers say "stop" even when they call tools.
        return {
            "choices": [{"message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 9000, "completion_tokens": 1000},
        }


class Bedrock(Provider):
    #: Both its colons and its slash must be escaped, and again for the signature.
    model = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.some-model-v1:0"

    def __init__(self):
        super().__init__()
        self.shape = (
            botocore.session.get_session()
            .get_service_model("bedrock-runtime")
            .operation_model("Converse")
            .input_shape
        )

    @property
    def env(self):
        return {"ICEKEEL_MODEL": f"bedrock:{self.model}", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url}

    def check(self, request, body):
        assert request.target == "/model/{}/converse".format(
            self.model.replace(":", "%3A").replace("/", "%2F")
        )
        report = botocore.validate.ParamValidator().validate(body | {"modelId": self.model}, self.shape)
        assert not report.has_errors(), report.generate_report()
        fields = dict(
            part.strip().split("=") for part in request.headers["authorization"].split(" ", 1)[1].split(",")
        )
        assert fields["Credential"].endswith("/us-east-1/bedrock/aws4_request")
        signed = {name: request.headers[name] for name in fields["SignedHeaders"].split(";")}
        same = botocore.awsrequest.AWSRequest("POST", self.url + request.target, signed, request.body)
        same.context["timestamp"] = request.headers["x-amz-date"]
        signer = botocore.auth.SigV4Auth(
            botocore.credentials.Credentials("test", "test"), "bedrock", "us-east-1"
        )
        assert fields["Signature"] == signer.signature(
            signer.string_to_sign(same, signer.canonical_request(same)), same
        )

    def calls_and_answers(self, messages):
        found = blocks(messages)
        return [b["toolUse"]["toolUseId"] for b in found if "toolUse" in b], [
            (b["toolResult"]["toolUseId"], b["toolResult"]["content"][0]["text"])
            for b in found
            if "toolResult" in b
        ]

    def reply(self, text, calls):
        uses = [
            {"toolUse": {"toolUseId": number, "name": c.name, "input": c.arguments}} for number, c in calls
        ]
        return {
            "output": {"message": {"role": "assistant", "content": [{"text": text}, *uses]}},
            "stopReason": "tool_use" if calls else "end_turn",
            "usage": {"inputTokens": 9000, "outputTokens": 1000},
        }
