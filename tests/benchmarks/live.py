"""Games at the real games' pace on the production stack, each with its players on different web processes."""

import argparse
import asyncio
import json
import math
import random
import time

import psutil
from websockets.asyncio.client import connect

from tests.benchmarks.figures import percentile, report
from tests.players import join, socket_url
from tests.servers import Stack
from tracking.corpora.labelled import written_endings

SECONDS_A_TURN = 18
TYPING_SECONDS = 5
GRACE_SECONDS = 10


class Client:
    """Notes when each event and each reading arrives."""

    async def enter(self, url):
        self.socket = await connect(socket_url(url, await asyncio.to_thread(join, url)), proxy=None)
        self.seated, self.events, self.readings = asyncio.Event(), {}, []
        self._listening = asyncio.create_task(self._listen())
        return self

    async def _listen(self):
        async for text in self.socket:
            now, frame = time.perf_counter(), json.loads(text)
            if frame["type"] == "snapshot":
                self.seated.set()
            elif frame["type"] == "event":
                self.events[frame["seq"]] = now
            elif frame["type"] == "reading":
                self.readings.append((frame["seq"], now))

    def delays(self, seq, sent):
        """Of a message and of its reading, in ms. What never came is infinitely late."""
        read = next((at for up_to, at in self.readings if up_to >= seq), math.inf)
        return 1000 * (self.events.get(seq, math.inf) - sent), 1000 * (read - sent)


async def seat_pair(stack):
    pair = [await Client().enter(server.url) for server in stack.web]
    for client in pair:
        await asyncio.wait_for(client.seated.wait(), 60)
    return pair


async def play(pair, texts, seconds, chance):
    """Turns come as a Poisson process. Before each, the speaker sends `typing` as the page does."""
    start, due, sent = time.perf_counter(), 0, []
    while (due := due + chance.expovariate(1 / SECONDS_A_TURN)) < seconds:
        speaker, partner = pair[len(sent) % 2], pair[1 - len(sent) % 2]
        while (left := start + due - time.perf_counter()) > 0:
            if left < TYPING_SECONDS:
                await speaker.socket.send('{"type": "typing"}')
            await asyncio.sleep(min(left, 1))
        command = {"type": "say", "id": str(len(sent)), "text": texts[len(sent) % len(texts)]}
        # Timed from when it was due, so that a load generator that falls behind hides nothing.
        sent.append((partner, start + due))
        await speaker.socket.send(json.dumps(command))
    await asyncio.sleep(start + seconds + GRACE_SECONDS - time.perf_counter())
    return [partner.delays(seq, at) for seq, (partner, at) in enumerate(sent, 1)]


async def measure(stack, games, seconds):
    warm_up = await seat_pair(stack)
    await warm_up[0].socket.send(json.dumps({"type": "say", "id": "1", "text": "hello"}))
    async with asyncio.timeout(60):
        while not warm_up[1].readings:  # The worker is loading its model.
            await asyncio.sleep(0.1)
    for client in warm_up:
        await client.socket.close()

    chats = [[turn.text for turn in chat.turns if turn.text] for chat in written_endings()]
    pairs = [await seat_pair(stack) for _ in range(games)]
    playing = asyncio.gather(
        *(play(pair, chats[n % len(chats)], seconds, random.Random(n)) for n, pair in enumerate(pairs))
    )
    processes = [psutil.Process(server.process.pid) for server in (*stack.web, stack.worker)]
    memory = [0] * len(processes)
    while not playing.done():
        memory = [max(most, p.memory_info().rss) for most, p in zip(memory, processes, strict=True)]
        await asyncio.sleep(0.5)
    return [delays for game in playing.result() for delays in game], memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    with Stack() as stack:
        stack.sql("UPDATE studies_study SET state = 'open'")
        # At random, a turn now and then comes too late for the usual limit, which would end its game.
        stack.sql("UPDATE scenarios_scenario SET absence_seconds = 86400, game_seconds = 86400")
        delays, memory = asyncio.run(measure(stack, options.games, options.seconds))
    messages, readings = zip(*delays, strict=True)
    print(f"{options.games} games for {options.seconds} s: {len(delays)} messages")
    report(
        ("Messages or readings that never came", sum(map(math.isinf, messages + readings)), 1),
        ("Message to the partner, median, ms", percentile(messages, 0.5), None),
        ("Message to the partner, 95th percentile, ms", percentile(messages, 0.95), 100),
        ("Its reading, median, ms", percentile(readings, 0.5), None),
        ("Its reading, 95th percentile, ms", percentile(readings, 0.95), 1000),
        ("Largest web process, MB", max(memory[:-1]) / 1e6, 250),
        ("The worker, MB", memory[-1] / 1e6, 1500),
    )


if __name__ == "__main__":
    main()
