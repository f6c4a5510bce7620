import asyncio
import logging
import pickle
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pytest
from conftest import eventually, outcomes

from spanwarden import GuardError, Refusal, ToolFailure, Warden, guarded

PLAN = {"steps": [{"id": tool, "expectedTool": tool} for tool in ("search", "hold", "book")]}


@pytest.fixture(params=["sync", "async"])
def call(request):
    """Each test that takes this runs through both `call` and `acall`."""

    def call(run, tool, args, function, **options):
        if request.param == "sync":
            return run.call(tool, args, function, **options)

        async def awaited(**args):
            await asyncio.sleep(0)
            return function(**args)

        return asyncio.run(run.acall(tool, args, awaited, **options))

    return call


def never(**_):
    pytest.fail("The tool ran.")


def raising(error):
    def tool(**_):
        raise error

    return tool


def test_an_allowed_call_runs_and_is_recorded(guard, run, call):
    assert call(run, "book", {"price": 189}, lambda price: {"paid": price}) == {"paid": 189}
    assert [event["result"] for event in guard.journal(run, "call_ended")] == [{"paid": 189}]
    assert run.view()["spent"] == 189
    assert run.finish()["status"] == "completed"


def test_a_refusal_gives_the_reason(run, call):
    with pytest.raises(Refusal, match="9000 is absurd") as refused:
        call(run, "book", {"price": 9000}, never)
    copy = pickle.loads(pickle.dumps(refused.value))
    assert (copy.decision, copy.score, str(copy)) == ("rollback", 70, str(refused.value))


def test_a_stopped_run_allows_nothing(run, call):
    for tool in ("wipe", "search"):
        with pytest.raises(Refusal) as refused:
            call(run, tool, {}, never)
        assert refused.value.decision == "stop"


def test_rules_see_messages(guard, run):
    asyncio.run(run.auser_message("I am Zoë \ud800"))
    run.model_call(12, None, model="m")
    assert run.call("greet", {"name": "Zoë"}, lambda name: name) == "Zoë"
    with pytest.raises(Refusal, match="asked-for"):
        run.call("greet", {"name": "Max"}, never)
    assert guard.journal(run, "model_call")[0]["inputTokens"] == 12


def test_a_pause_waits_for_approval(guard, start, call):
    heard = []
    run = start(on_pause=lambda pause: guard.answer(pause, "approve"), on_decision=heard.append)
    assert call(run, "book", {"price": 1200}, lambda price: price) == 1200
    assert [answer["decision"] for answer in heard] == ["pause", "allow"]


def test_arguments_changed_during_a_pause_do_not_run(guard, start, call):
    seats = ["1A"]
    run = start(on_pause=lambda pause: (seats.append("1B"), guard.answer(pause, "approve")))
    with pytest.raises(GuardError, match="were changed"):
        call(run, "book", {"price": 1200, "seats": seats}, never)
    assert run.view()["spent"] == 0


@pytest.mark.parametrize(
    ("error", "outcome", "spent"),
    [
        (TimeoutError(), "unknown", 189),
        (KeyboardInterrupt(), "unknown", 189),
        (ToolFailure("Declined"), "failed", 0),
    ],
)
def test_only_a_tool_failure_releases_the_price(run, call, error, outcome, spent):
    with pytest.raises(type(error)):
        call(run, "book", {"price": 189}, raising(error))
    assert (outcomes(run), run.view()["spent"]) == ([outcome], spent)


def test_a_call_id_runs_once_across_restarts(guard, run, call):
    call(run, "book", {"price": 189}, lambda price: "PNR-1", call_id="trip/1 ?#")
    with Warden(guard.url, guard.token) as warden:
        assert call(warden.resume_run(run.id), "book", {"price": 189}, never, call_id="trip/1 ?#") == "PNR-1"


def roll_back_past_a_hold(run, call):
    call(run, "search", {}, lambda: ["UA1"], state=lambda found: {"found": found})
    call(run, "hold", {}, lambda: {"id": "h1"})
    with pytest.raises(Refusal) as refused:
        call(run, "hold", {"price": 999}, never)
    return refused.value


def start_holding(guard, start, **options):
    search, hold, book = PLAN["steps"]
    plan = {"steps": [search, {**hold, "constraints": {"maxPrice": 400}}, book]}
    return start(plan, on_pause=lambda pause: guard.answer(pause, "reject"), **options)


@pytest.mark.parametrize("kind", ["plain", "async", "guarded"])
def test_a_rollback_runs_undos_and_gives_the_state(guard, start, call, kind):
    released = []

    def release(hold):
        released.append(hold)

    async def release_later(hold):
        release(hold)

    tool = {"plain": release, "async": release_later, "guarded": guarded(release)}[kind]
    run = start_holding(guard, start, tools={"release": tool})
    refusal = roll_back_past_a_hold(run, call)
    assert (released, refusal.undo, refusal.state) == (["h1"], [], {"found": ["UA1"]})
    assert refusal.steps_left == ["hold", "book"]
    assert call(run, "hold", {}, lambda: {"id": "h2"}) == {"id": "h2"}


def test_an_undo_with_no_tool_is_left_to_the_caller(guard, start, call):
    run = start_holding(guard, start)
    (entry,) = roll_back_past_a_hold(run, call).undo
    with pytest.raises(Refusal) as held:
        call(run, "hold", {}, never)
    assert (held.value.decision, held.value.undo) == ("pause", [entry])
    run.undo(entry, lambda hold: None)
    asyncio.run(run.aundo(entry, never))
    assert run.view()["status"] == "running"


def test_a_failed_undo_pauses_the_run(guard, start, call):
    run = start_holding(guard, start, tools={"release": raising(OSError("No line"))})
    roll_back_past_a_hold(run, call)
    assert [entry["status"] for entry in run.view()["unsettled"]] == ["failed"]


@pytest.mark.parametrize(
    "result",
    [object(), float("nan"), "x" * 17_000_000, reduce(lambda inner, _: [inner], range(200), [])],
    ids=["object", "nan", "large", "deep"],
)
def test_a_result_that_cannot_be_sent_still_counts_as_success(run, result, caplog):
    assert run.call("book", {"price": 1}, lambda price: result) is result
    assert outcomes(run) == ["succeeded"]
    assert "could not record all" in caplog.text


def test_a_result_outlives_an_outage(guard, start, call):
    run = start(retry_for=0)
    try:
        assert call(run, "book", {"price": 189}, lambda price: guard.kill() or "PNR-1") == "PNR-1"
        with pytest.raises(GuardError, match="is unavailable"):
            call(run, "search", {}, never)
    finally:
        guard.start()
    assert run.finish()["unknown"] == []
    assert outcomes(run) == ["succeeded"]


def test_a_pause_outlives_a_restart(guard, start, call):
    paused = []
    run = start(retry_for=0, on_pause=paused.append)
    with ThreadPoolExecutor() as pool:
        booking = pool.submit(call, run, "book", {"price": 1200}, lambda price: "PNR-1")
        eventually(lambda: paused)
        guard.kill()
        guard.start()
        guard.answer(paused[0], "approve")
        assert booking.result() == "PNR-1"
    assert len(paused) == 1


def test_a_lost_allow_is_given_again(guard, start, call):
    """A relay that drops the first answer to a call."""
    dropped = []

    def relay(listener):
        for _ in range(2):
            with (
                listener.accept()[0] as client,
                socket.create_connection(("127.0.0.1", guard.port)) as server,
            ):
                threading.Thread(target=forward, args=[client, server], daemon=True).start()
                while (reply := server.recv(65536)) and (dropped or b'"allow"' not in reply):
                    client.sendall(reply)
                dropped.append(reply)
                client.shutdown(socket.SHUT_RDWR)

    def forward(client, server):
        try:
            while request := client.recv(65536):
                server.sendall(request)
            server.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        run = start(url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        assert call(run, "book", {"price": 189}, lambda price: "PNR-1") == "PNR-1"
        assert b'"allow"' in dropped[0]
        assert outcomes(run) == ["succeeded"]


@pytest.mark.parametrize("turns", [1, 2, 10, 1000])
def test_cancelling_at_any_moment_leaves_nothing_open(run, turns):
    async def cancel_both():
        tasks = [asyncio.create_task(run.acall("book", {"price": 1200}, never)) for _ in range(2)]
        for _ in range(turns):
            await asyncio.sleep(0.001 if turns < 100 else 0.0001)
        for task in tasks:
            task.cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    assert [type(error) for error in asyncio.run(cancel_both())] == [asyncio.CancelledError] * 2
    eventually(lambda: all(thread.name != "spanwarden" for thread in threading.enumerate()))
    assert run.view()["approvals"] == []
    assert outcomes(run) == ["refused"] * 2


def test_many_pauses_block_no_other_call(guard, start):
    paused = []
    run = start(on_pause=paused.append)

    async def search():
        return "found"

    async def main():
        waiting = [asyncio.create_task(run.acall("book", {"price": 500 + n}, never)) for n in range(50)]
        await asyncio.to_thread(eventually, lambda: len(paused) == 50)
        assert await run.acall("search", {}, search) == "found"
        await run.afinish()
        return await asyncio.gather(*waiting, return_exceptions=True)

    assert {refusal.decision for refusal in asyncio.run(main())} == {"stop"}


def test_closing_withdraws_a_paused_call(guard):
    paused = []
    with ThreadPoolExecutor() as pool:
        with Warden(guard.url, guard.token, on_pause=paused.append) as warden:
            run = warden.start_run()
            booking = pool.submit(run.call, "book", {"price": 1200}, never)
            eventually(lambda: paused)
        assert isinstance(booking.exception(), GuardError)
    assert guard.operator(f"/v1/runs/{run.id}")["approvals"] == []


def test_bad_input_is_named_and_no_token_is_shown(guard, run, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.delenv("SPANWARDEN_AGENT_TOKEN", raising=False)
    for url, token, words in [
        ("127.0.0.1:1", "s3cret", "must start with http"),
        (guard.url, None, "SPANWARDEN_AGENT_TOKEN"),
        (guard.url, "s3cret\nmore", "one-line token"),
        (guard.url, "s3cret", "token"),
    ]:
        with pytest.raises(GuardError, match=words) as failed, Warden(url, token) as warden:
            warden.start_run()
        assert "s3cret" not in repr(failed.value) + caplog.text
    with pytest.raises(GuardError, match="type object has no JSON form"):
        run.call("search", {"query": object()}, never)
    with pytest.raises(TypeError, match="acall"):
        run.call("search", {}, asyncio.sleep)


def test_finish_runs_an_owed_undo_and_an_undone_result_is_not_replayed(guard, start):
    released = []
    run = start(tools={"release": lambda hold: released.append(hold)})
    run.call("hold", {}, lambda: {"id": "h1"}, call_id="held")
    guard.operator(f"/v1/runs/{run.id}/rollback", {"checkpoint": 0})
    with pytest.raises(Refusal):
        run.call("hold", {}, never, call_id="held")
    assert (run.finish()["undo"], released) == ([], ["h1"])


def test_a_clash_of_ids_leaves_the_first_call_paused(start):
    def clash(_pause):
        with pytest.raises(GuardError):
            run.call("book", {"price": 1}, never, call_id="same")
        waiting.append(len(run.view()["approvals"]))
        raise KeyboardInterrupt

    waiting = []
    run = start(on_pause=clash)
    with pytest.raises(KeyboardInterrupt):
        run.call("book", {"price": 900}, never, call_id="same")
    assert waiting == [1]
