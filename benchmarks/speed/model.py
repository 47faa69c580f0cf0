"""The scripted model as a process. Each line that it reads sets its delay, and gets a tally of the calls."""

import asyncio
import json
import sys
from collections import Counter

from tests.support.scripted_model import Call, ScriptedModel


async def main() -> None:
    model, prompts = ScriptedModel(keep_calls=False), Counter[int]()

    def tally(call: Call) -> None:
        prompts[hash(tuple(message["content"] for message in call.body["messages"]))] += 1

    model.inject = dict.fromkeys(("candidate", "assessment", "fusion"), tally)
    async with model.serving():
        while line := await asyncio.to_thread(sys.stdin.readline):
            model.delay = json.loads(line)["delay"]
            print(json.dumps({"url": model.url, "prompts": prompts}), flush=True)
            prompts.clear()


asyncio.run(main())
