"""Read by mypy, never run. Under --strict, an ignore that is not needed is an error."""

from spanwarden import Warden, guarded


@guarded(on_refusal=str)
async def book(price: float) -> str:
    return str(price)


async def types_are_kept(warden: Warden) -> str:
    run = await warden.astart_run(agent="trips")
    await warden.astart_run(agnet="trips")  # type: ignore[call-arg]
    await run.amodel_call("1", 2)  # type: ignore[arg-type]
    await book("189")  # type: ignore[arg-type]
    return await run.acall("book", {"price": 189}, book)
