"""Nothing that a person stores makes, mends or hides evidence, whatever roles they hold."""

import json

import pytest

from support.compensation import DAY, scene  # noqa: F401

PEOPLE = ("operator", "oncall", "approver", "admin")


def load(scene, user, *rows, words=("--add",), date=DAY):
    """Each row is "kind,order_no,amount,status,channel_ref"."""
    scene.files += 1
    path = scene.folder / f"day{scene.files}.csv"
    path.write_text("".join(["kind,order_no,amount,status,channel_ref,currency\n", *(f"{row},CNY\n" for row in rows)]))
    scene.db.payops("reconcile", "--channel", "wechat", "--date", date, *words, path, user=user)


@pytest.mark.parametrize("forged", ["reversal,{},100,success,x", "payment,{},100,success,z"])
def test_a_file_does_not_undo_a_reversal_that_the_worker_fetched(scene, forged):
    order = scene.order()
    load(scene, "worker", f"payment,{order},100,success,a", f"reversal,{order},100,success,b")
    assert scene.offers(order) == "fail* query"
    load(scene, "ops", forged.format(order))
    assert scene.offers(order) == "fail* query"


def test_only_the_worker_takes_back_what_it_fetched(scene):
    order = scene.order()
    load(scene, "worker", f"payment,{order},100,success,a")
    scene.answer(order, "failed")
    assert scene.offers(order) == "query* override"
    load(scene, "ops", "payment,other,1,success,b", words=("--replace", "--reason", "corrected"))
    assert scene.offers(order) == "query* override"
    load(scene, "worker", "payment,other,2,success,b", words=("--replace", "--reason", "corrected"))
    assert scene.offers(order) == "fail* query"


@pytest.fixture(params=PEOPLE)
def person(request, db):
    """A login that holds the worker's role beside a person's."""
    login = f"worker_and_{request.param}"
    db.sql(f"create role {login} login in role payops_worker, payops_{request.param}")
    yield login
    db.sql(f"drop role {login}")


def test_a_person_with_the_workers_role_records_no_answer(scene, person):
    order = scene.order()
    for call in (
        f"payops.record_answer(gen_random_uuid(), 'order', '{order}', 'wechat', 'paid', 100, 'CNY')",
        "payops.claim_channel_requests('{wechat}')",
    ):
        with pytest.raises(Exception, match="a login of its own") as refusal:
            scene.db.sql(f"set role payops_worker; select {call}", user=person)
        assert json.loads(refusal.value.diag.message_detail)["code"] == "not_only_worker"


def test_a_person_with_the_workers_role_fetches_no_statement(scene, person):
    order = scene.order()
    load(scene, person, f"payment,{order},100,success,a")
    assert scene.offers(order) == "query* override"
