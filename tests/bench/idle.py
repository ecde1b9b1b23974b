"""What a pass of each of the worker's jobs costs when nothing is new, on a large demo beside a small one."""

import statistics
import time
from contextlib import closing

from support.demo import Demo

ROUNDS = 15
CATCHING_UP = 10

PASSES = {
    "sweep": "select payops.note_overdue(); select * from payops.sweep_next(); select payops.sweep_conflicts();"
    " select payops.sweep_doubts()",
    "status": "select payops.note_overdue(); select * from payops.claim_questions('wechat', true, 8, 10, '30 s')",
    "requests": "select * from payops.claim_questions('wechat', false, 8, 10, '30 s')",
    "outbox": "select payops.has_outbox(); select * from payops.claim_webhooks(128)",
    "actions": "select * from payops.claim_source_request('30 s')",
    "rules": "select payops.run_rules()",
    "alerts": "select * from payops.check_alerts()",
    "volume": "select * from payops.count_volume()",
}


def milliseconds(demo: Demo, statements: str) -> float:
    """All in a transaction that is rolled back, so that a kept demo stays as it was."""
    times = []
    with closing(demo.connect("worker", autocommit=False)) as connection, connection.cursor() as cursor:
        for _ in range(CATCHING_UP + ROUNDS):
            start = time.perf_counter()
            cursor.execute(statements)
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[CATCHING_UP:])


def idle_passes(demo: Demo, _order: str) -> dict[str, float]:
    return {job: milliseconds(demo, statements) for job, statements in PASSES.items()}
