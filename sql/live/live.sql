-- What goes on while the demo's console is open: a payment service with a few customers, and the channels' gateway.
-- It touches only the sales that it made itself, so all that the week left to do stays to be done.

create schema if not exists live;

-- The sales under way, and when each takes its next step.
create table if not exists live.sale (
    order_id text primary key,
    refund_id text,
    step text not null,
    due_at timestamptz not null
);

create or replace function live.channel_ref(ref text) returns text
language sql immutable
return 'live-' || left(md5(ref), 16);

-- A new customer buys what someone bought in the week.
create or replace procedure live.sell()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    model pay.order;
    buyer text;
    order_id text;
begin
    select * into model from (select * from pay.order o order by o.created_at desc limit 200) o
    where o.payer <> o.payee and o.charged = o.amount and o.amount < 1000 order by random() limit 1;
    buyer := pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), model.payer_name), 'wallet',
        model.currency);
    order_id := pay.create_order(gen_random_uuid(), buyer, model.payee, model.amount, model.currency,
        'SO-' || right(buyer, 12), model.channel, subject => model.subject, trace_id => md5(buyer));
    perform pay.send_order(gen_random_uuid(), order_id);
    insert into live.sale
    values (order_id, null, case when random() < 0.03 then 'decline' else 'pay' end, now() + random() * interval '6 s');
end $$;

create or replace procedure live.advance(sale live.sale)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    bought pay.order := (select o from pay.order o where o.id = sale.order_id);
    ref constant text := coalesce(sale.refund_id, sale.order_id);
begin
    case sale.step
    when 'decline' then
        perform pay.report_failure(gen_random_uuid(), 'payment', ref, 'insufficient funds at the bank');
    when 'refund' then
        insert into live.sale values (ref, pay.create_refund(gen_random_uuid(), ref, bought.amount, 'ordered twice'),
            'pay', now() + interval '5 s');
    else
        perform pay.report_success(gen_random_uuid(), case ref when sale.order_id then 'payment' else 'refund' end, ref,
            bought.channel, live.channel_ref(ref), bought.amount, bought.currency);
        insert into live.sale select ref, null, 'refund', now() + interval '40 s'
        where sale.refund_id is null and random() < 0.05;
    end case;
end $$;

-- Called once a second; `sells` says whether a customer comes. A newcomer may have frozen an account or added a rule
-- meanwhile, and then that sale is simply lost.
create or replace procedure live.tick(sells boolean)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    sale live.sale;
begin
    delete from live.sale s
    where s.order_id = (select d.order_id from live.sale d where d.due_at <= now() order by d.due_at limit 1)
    returning * into sale;
    begin
        if sells then
            call live.sell();
        end if;
    exception when sqlstate 'PY001' then
        null;
    end;
    begin
        if sale.order_id is not null then
            call live.advance(sale);
        end if;
    exception when sqlstate 'PY001' then
        null;
    end;
end $$;

-- The gateway's reply. A channel stands by what it has said. What it had not decided stays pending until a person
-- asks, so that there is something to find out, and for good where an override waits for an approver.
create or replace function live.reply(question jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    r payops.stuck_record := payops.stuck_record_of(question ->> 'entity', question ->> 'id');
    said payops.channel_answer := (
        select a from payops.channel_answer a
        where a.ref = r.ref and a.entity = r.entity and a.answer <> 'no_answer' order by a.id desc limit 1);
    status text := coalesce(said.answer, 'pending');
begin
    status := case
        when status not in ('pending', 'not_found') then status
        when question ->> 'action' = 'close' then 'closed'
        when question ->> 'action' = 'resend' then 'paid'
        when status = 'pending' and payops.live_override(r) is null
            and exists (select from payops.channel_request q where q.ref = r.ref and q.state = 'queued') then 'paid'
        else status
    end;
    return jsonb_build_object('request_id', question -> 'request_id', 'entity', r.entity, 'id', r.ref, 'status', status)
        || case status when 'paid' then jsonb_build_object('amount', coalesce(said.amount, r.charged)::text,
            'currency', r.currency, 'channel_ref', coalesce(said.channel_ref, live.channel_ref(r.ref)),
            'fee', said.fee::text, 'paid_at', said.paid_at) else '{}' end;
end $$;
