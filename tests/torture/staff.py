"""The people and the worker. Each function is one turn; all work at a list's ends, so they get in each other's way."""

from datetime import timedelta

from torture.client import Client
from torture.world import CHANNELS, FIRST_DAY

COMPENSATIONS = ("confirm", "cancel", "succeed", "fail", "retry", "query", "close", "resend")
RESOLUTIONS = ("complete", "credit_account", "hold_for_refund", "take_as_income", "claw_back", "write_off", "reverse")


def direction(client: Client) -> str:
    return client.random.choice(("desc", "asc"))


def some(client: Client, rows: list[str]) -> list[str]:
    return client.random.sample(rows, min(len(rows), client.random.choice((1, 1, 1, 2, 6))))


def compensate(client: Client) -> None:
    way = direction(client)
    rows = client.read(
        f"select id, recommended from payops.stuck where entity = %s order by since {way}, id {way} limit 6",
        client.random.choice(("order", "order", "order", "refund", "payout", "reservation", "reservation", "message")),
    )
    if not rows:
        return
    _, recommended = client.random.choice(rows)
    luck = client.random.random()
    if luck < 0.08 or (recommended in (None, "query") and luck < 0.4):
        to = client.random.choice(COMPENSATIONS[:2] if rows[0][0].startswith("reservation") else COMPENSATIONS[2:4])
        client.act("stuck", "override", some(client, [row[0] for row in rows]), to=to)
    elif luck < 0.2 or recommended is None:
        client.act("stuck", client.random.choice(COMPENSATIONS), some(client, [row[0] for row in rows]))
    else:
        client.act("stuck", recommended, some(client, [row[0] for row in rows if row[1] == recommended]))


def settle_what_was_heard(client: Client) -> None:
    """Goes for the records that the worker has just asked about, or for those that a ticket is about to pay."""
    unseen = client.read("select id from payops.stuck where entity = 'payout' and recommended = 'resend' limit 6")
    if unseen:
        client.act("stuck", "resend", some(client, [row[0] for row in unseen]))
    if client.random.random() < 0.7:
        action = client.random.choice(("succeed", "succeed", "fail"))
        rows = client.read(
            """select ref from (select * from payops.audit order by id desc limit 60) a
               where action = 'record_answer' and after ->> 'answer' = %s""",
            "paid" if action == "succeed" else "failed",
        )
    else:
        action = "succeed"
        rows = client.read(
            """select ref from payops.tickets where state in ('in_review', 'adjusted') and type = 'status_mismatch'
               order by created_at desc limit 6"""
        )
    if rows:
        client.act("stuck", action, some(client, sorted({ref for (ref,) in rows})))


def ask_channels(client: Client) -> None:
    """Carries on-call's requests, and asks of its own accord, also about records that have been settled since."""
    if client.random.random() < 0.1:
        client.read("select payops.raise_conflicts()")
    asked = client.read(
        """select channel_request, action, entity, id, channel, amount, currency
           from payops.claim_channel_requests(%s, 4)""",
        list(CHANNELS),
    )
    sent = client.read(
        """select null, 'query', 'payout', id, channel, amount, currency from payops_source.payouts
           where status = 'processing' order by created_at desc limit 10"""
    )
    asked += [row for row in sent if not client.world.knows(row[3])][:1]
    entity = client.random.choice(("order", "order", "refund", "payout"))
    charged = "amount" if entity == "payout" else "charged"
    asked += client.read(
        f"""select null, 'query', %s, id, channel, {charged}, currency from payops_source.{entity}s
            where status = %s and channel is not null order by created_at {direction(client)} offset %s limit 2""",
        entity,
        "failed" if client.random.random() < 0.2 else "processing",
        client.random.randrange(5),
    )
    for request, action, entity, ref, channel, charged, currency in asked:
        if action == "resend":
            client.world.resend(ref)
        fate = client.world.fate(ref, charged)
        luck = client.random.random()
        if not client.world.knows(ref):
            words = ("not_found", None, None, None, None)
        elif luck < 0.2:
            words = (client.random.choice(("no_answer", "pending", "not_found")), None, None, None, None)
        elif fate.paid and luck > 0.21:
            words = ("paid", fate.amount, currency, fate.channel_ref, fate.fee)
        else:
            words = ("failed", None, None, None, None)
        client.call("payops.record_answer", entity, ref, channel, *words, None, None, request)


def tickets(client: Client, state: str) -> list[tuple[str, str]]:
    way = direction(client)
    return client.read(
        f"select id, recommended from payops.tickets where state = %s order by created_at {way}, id {way} limit 6", state
    )


def propose(client: Client) -> None:
    luck = client.random.random()
    if luck < 0.1:
        state, action = ("adjusted", "reverse") if luck < 0.06 else ("in_review", "withdraw")
        if rows := tickets(client, state):
            client.act("tickets", action, [client.random.choice(rows)[0]])
    elif rows := tickets(client, "rejected" if luck < 0.2 else "pending"):
        _, advised = client.random.choice(rows)
        resolution = advised if advised and client.random.random() < 0.6 else client.random.choice(RESOLUTIONS)
        fields = {"account": client.random.choice(("payer", "payee"))} if resolution in ("credit_account", "claw_back") else {}
        ids = some(client, [row[0] for row in rows if row[1] == advised])
        client.act("tickets", "propose", ids, resolution=resolution, **fields)


def decide(client: Client) -> None:
    if rows := tickets(client, "in_review"):
        action = "approve" if client.random.random() < 0.88 else "reject"
        client.act("tickets", action, some(client, [row[0] for row in rows]))


def reconcile(client: Client) -> None:
    """Loads a day that is over, in no particular order, or else checks a recent one again."""
    [(today,)] = client.read("select (pay_base.now() - interval '2 hours')::date")
    days = [(channel, FIRST_DAY + timedelta(n)) for n in range((today - FIRST_DAY).days) for channel in CHANNELS]
    loaded = set(client.read("select channel, date from payops.batches"))
    if choices := [day for day in days if day not in loaded][:4] or days[-6:]:
        channel, day = client.random.choice(choices)
        path = client.reading(lambda cursor: client.world.statement(cursor, channel, day))
        client.call("reconcile", channel, str(day), str(path))
