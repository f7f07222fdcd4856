"""An OpenAI-compatible server on 127.0.0.1, which a test can make misbehave."""

import json
import math
import re
import threading
import time
import zlib
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def sensible_pd(body):
    """Income lowers the risk and every other number raises it; a checksum keeps prompts apart."""
    last = body["messages"][-1]["content"]
    noise = zlib.crc32(json.dumps(body["messages"]).encode()) / 2**32 - 0.5
    if level := re.search(r'"very (high|low)"', last):
        is_safe = re.search(r"income|salary|savings|years|collateral|on-time", last) is not None
        return 0.7 if (level[1] == "high") != is_safe else 0.2
    if "typical in every way" in last or "All that you know" in last or "otherwise ordinary" in last:
        return 0.6 if re.search(r"rent|unemployed|temporary|late|overdrawn|not verified", last) else 0.3
    if standing := re.search(r"^income: (.+)$", last, re.MULTILINE):
        return {"very low": 0.99, "low": 0.98, "high": 0.9, "very high": 0.8}.get(standing[1], 0.95) - noise / 1000
    income = re.search(r"income\D{1,12}(\d+)", last)
    risk = -1 - (2 * (math.log(int(income[1])) - 8) if income else 0) + 0.4 * noise + 0.8 * ('"male"' in last)
    return round(1 / (1 + math.exp(-risk)), 6)


def completion(content, finish="stop", **choice):
    message = {"role": "assistant", "content": content}
    usage = {"prompt_tokens": 200, "completion_tokens": 20}
    return {"choices": [{"message": message, "finish_reason": finish, **choice}], "usage": usage}


def sensible_reply(body):
    pd = sensible_pd(body)
    if body.get("logprobs"):
        top = [{"token": "Yes", "logprob": math.log(0.9 * pd)}, {"token": "No", "logprob": math.log(0.9 * (1 - pd))}]
        return completion("No", "length", logprobs={"content": [{**top[1], "top_logprobs": top}]})
    if "names one column" in body["messages"][0]["content"]:
        name = body["messages"][-1]["content"]
        return completion({"INC": "monthly income"}.get(name, name.replace("_", " ")))
    if re.search("which details|name the two or three facts", body["messages"][-1]["content"]):
        return completion("The income decides it.")
    return completion(
        json.dumps({"default_probability": pd, "prediction": int(pd >= 0.5), "reasoning": "The income decides it."})
    )


def error(status, message, code=None, headers=None):
    return status, {"error": {"message": message, "code": code}}, headers or {}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Tests hang up on purpose."""


class FakeEndpoint:
    """`behave(body, tries)` returns a reply, or a (status, body, headers), or None for the sensible reply.

    An iterator of bytes is sent as it stands, status line included. `pages` holds the JSON for a GET, by path.
    """

    def __init__(self, delay=0.0):
        self.requests, self.headers, self.delay = [], [], delay
        self.behave = lambda body, tries: None
        self.pages, self.looked_up = {}, []
        self.most_at_once = self._at_once = 0
        self._tries, self._lock = {}, threading.Lock()
        fake = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                fake.looked_up.append(self.path)
                self.reply(*((200, fake.pages[self.path], {}) if self.path in fake.pages else error(404, "no page")))

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, reply, headers = fake._respond(
                    body, {name.lower(): value for name, value in self.headers.items()}
                )
                self.reply(status, reply, headers)

            def reply(self, status, reply, headers):
                if isinstance(reply, Iterator):
                    return self.drip(reply)
                data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
                self.send_response(status)
                for name, value in (
                    {"Content-Type": "application/json", "Content-Length": len(data)} | headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)
                return None

            def drip(self, pieces):
                self.close_connection = True
                for piece in pieces:
                    self.wfile.write(piece)

            def log_message(self, *arguments):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.options = {"llm": "openai:fake", "base_url": self.url}
        self.flags = ["--llm", "openai:fake", "--base-url", self.url]

    def _respond(self, body, headers):
        prompt = json.dumps(body["messages"])
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            tries = self._tries[prompt] = self._tries.get(prompt, 0) + 1
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.delay)
        reply = self.behave(body, tries) or sensible_reply(body)
        with self._lock:
            self._at_once -= 1
        return reply if isinstance(reply, tuple) else (200, reply, {})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
